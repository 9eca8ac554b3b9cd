"""Judges a recorded history, as functions over plain data. `actions.history` is the way in.

provenance, sources, stretches, markers, series   result files and the sidecar become series
readings, likelihood, bimodal                     the model
segments, levels                                  its fit: where each series changes, how surely
changes, answers, findings, groups, budgets       what got worse, and who is to blame
settling                                          which pairs of commits settle a finding
"""
