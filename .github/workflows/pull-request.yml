name: Pull request

on: [pull_request, merge_group]

# These jobs run a stranger's code, so they hold no right to write. comment.yml posts the report.
permissions:
  contents: read

concurrency:
  group: pull-request-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make test-all

  gate:
    runs-on: [self-hosted, a100]
    timeout-minutes: 60
    env:
      ASVGATE_PIN: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: make install EXTRAS=cuda,torch,triton,cute,cupy
      - name: Judge
        timeout-minutes: 45 # The job's own limit would cancel the steps that report.
        env:
          VERB: ${{ vars.ASVGATE_VERB || 'continuous' }}
        run: >-
          .venv/bin/asvgate "$VERB" :github HEAD --deadline 2580
          --markdown "$RUNNER_TEMP/report/comment.md"
          --json "$RUNNER_TEMP/report/verdict.json"
          --junit "$RUNNER_TEMP/report/junit.xml"
      - name: Summarise
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/report/comment.md" >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: ${{ runner.temp }}/report
          overwrite: true
