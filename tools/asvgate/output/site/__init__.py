"""The published site. Python decides what each page says, and the browser draws the charts.

A *section* is the set of pages for one history: the project's own, or one package's releases.
A *position* is a commit's index in that history, oldest first.

section, moves, commits, findings, ...   turn a judged history into what the pages say
pages, templates, styles                 write the pages
data, tiles, scripts                     store the values, and draw, compare and search them
explorer                                 builds asv's own site under asv/
swap                                     replaces the old site with the finished one
"""
