"""Judges a recorded history, as functions over plain data. `actions.history` is the way in.

readings, likelihood, bimodal                 the model
levels                                        its fit: where each series changes, and how surely
changes, answers, findings, groups, budgets   what got worse, and who is to blame
settling                                      which pairs of commits settle a finding
"""
