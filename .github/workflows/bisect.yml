name: Bisect

on:
  workflow_dispatch:
    inputs:
      good:
        description: A commit from before the slowdown
        required: true
      bad:
        description: A later one that has it
        default: main
        required: true
      bench:
        description: The cases, as a regular expression
        required: true

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  bisect:
    runs-on: [self-hosted, a100]
    timeout-minutes: 120
    env:
      ASVGATE_PIN: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: make install EXTRAS=cuda,torch,triton,cute,cupy
      - name: Bisect
        env:
          GOOD: ${{ inputs.good }}
          BAD: ${{ inputs.bad }}
          BENCH: ${{ inputs.bench }}
        # Status 1, that no commit is to blame, is an answer too.
        run: >-
          .venv/bin/asvgate bisect --bench="$BENCH" --markdown "$GITHUB_STEP_SUMMARY"
          -- "$GOOD" "$BAD" || test $? -eq 1
