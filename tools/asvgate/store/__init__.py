"""Reads and writes asv's results folder, and the sidecar files that hold what asv's cannot.

    parsing     reads one result file, in either of asv's formats
    folder      reads a whole folder, one file at a time
    loading     turns a folder into a table of numbers, which `cache` speeds up
    catalogue   reads and writes benchmarks.json
    writing     writes result files and machine.json, atomically
    merging     joins one folder into another
    importing   converts the JSON of pyperf and pytest-benchmark
    sidecar     keeps conditions, batches, confirmations and displaced values
    provenance  looks up the run, the batch and the unit of a value in the sidecar
    series      turns the table into a series for each case, and `inventory` says what it left out
    pushing     commits results to a remote branch, from the zip files of `archive`

Nothing is imported here, so that asv's plugin can load the sidecar alone.
"""
