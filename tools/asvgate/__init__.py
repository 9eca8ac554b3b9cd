"""Measure, judge and report on any asv project. `asvgate.api` is the interface for programs."""

import sys

# The command starts here, and Ctrl-C may come before `cli.main` can listen for it.
if sys.orig_argv[1:3] == ["-m", "asvgate"] or "".join(sys.argv[:1]).endswith("/asvgate"):
    sys.excepthook = lambda *error: (
        None if error[0] is KeyboardInterrupt else sys.__excepthook__(*error)
    )
