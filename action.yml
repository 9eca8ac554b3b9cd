name: asvgate
description: Fail a pull request that makes an asv project's benchmarks slower, and say why.
branding:
  icon: activity
  color: green

inputs:
  base:
    description: The commit or branch to compare with.
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  verb:
    description: "`continuous` runs asv and confirms in pairs what moved; `compare` only pairs."
    default: continuous
  config:
    description: The project's asv.conf.json, if it is not at the root.
  bench:
    description: Only the cases that match this regular expression.
  threshold:
    description: The smallest slowdown that fails, as a fraction.
  options:
    description: More options, separated by spaces, such as `--pull-request --strict`.
  executable:
    description: An asvgate that is installed already. By default the action installs its own.
  comment:
    description: Keep the report as a comment. It needs `pull-requests:write`, so forks get none.
    default: "false"
  key:
    description: Tells apart the comments and reports of several gates.
    default: gate
  token:
    description: For the comment.
    default: ${{ github.token }}

outputs:
  report:
    description: The folder that holds comment.md, verdict.json and junit.xml.
    value: ${{ runner.temp }}/asvgate-${{ inputs.key }}

runs:
  using: composite
  steps:
    - name: Install asvgate
      if: inputs.executable == ''
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/asvgate"
        "$RUNNER_TEMP/asvgate/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Judge
      shell: bash
      env:
        ASVGATE: ${{ inputs.executable || format('{0}/asvgate/bin/asvgate', runner.temp) }}
        REPORT: ${{ runner.temp }}/asvgate-${{ inputs.key }}
        VERB: ${{ inputs.verb }}
        BASE: ${{ inputs.base }}
        CONFIG: ${{ inputs.config }}
        BENCH: ${{ inputs.bench }}
        THRESHOLD: ${{ inputs.threshold }}
        OPTIONS: ${{ inputs.options }}
      run: |
        read -ra options <<< "${OPTIONS//$'\n'/ }"
        "$ASVGATE" "$VERB" "${options[@]}" \
          ${CONFIG:+--config="$CONFIG"} ${BENCH:+--bench="$BENCH"} ${THRESHOLD:+--threshold="$THRESHOLD"} \
          --markdown "$REPORT/comment.md" --json "$REPORT/verdict.json" --junit "$REPORT/junit.xml" \
          -- "$BASE" HEAD
    - name: Summarise
      if: ${{ !cancelled() }}
      shell: bash
      env:
        REPORT: ${{ runner.temp }}/asvgate-${{ inputs.key }}
      run: cat "$REPORT/comment.md" >> "$GITHUB_STEP_SUMMARY"
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        ASVGATE: ${{ inputs.executable || format('{0}/asvgate/bin/asvgate', runner.temp) }}
        REPORT: ${{ runner.temp }}/asvgate-${{ inputs.key }}
        KEY: ${{ inputs.key }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: '"$ASVGATE" comment "$REPORT/comment.md" --key="$KEY"'
