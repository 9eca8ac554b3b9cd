name: asvgate
description: Fail a pull request that makes a Python project's benchmarks slower, and say why.
branding:
  icon: activity
  color: green

inputs:
  base:
    description: The commit or branch to compare with. By default, what the change was made to.
    default: ":github"
  verb:
    description: >-
      `continuous` runs asv and confirms in pairs what moved; `compare` only pairs; `merge` joins
      the reports of shards.
    default: continuous
  config:
    description: The project's asv.conf.json, if it is not at the root, in benchmarks/ or in asv/.
  bench:
    description: Only the cases that match this regular expression.
  threshold:
    description: The smallest slowdown that fails, as a fraction.
  allow-inconclusive:
    description: Pass if cases were measured, but are too noisy to rule a slowdown out.
    default: "false"
  options:
    description: More options, separated by spaces, such as `--quick` or `--pull-request --strict`.
  shards:
    description: For `merge`, a folder that holds each shard's report as a folder.
    default: shards
  executable:
    description: An asvgate that is installed already. By default the action installs its own.
  cache:
    description: Keep the environments, and what each case depends on, between runs.
    default: "true"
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
    # In a `container:` job the checkout belongs to the runner's user, and git would refuse it.
    - name: Trust the checkout
      if: job.container.id != ''
      shell: bash
      run: test -O "$GITHUB_WORKSPACE" || git config --global --add safe.directory '*'
    - name: Install asvgate
      if: inputs.executable == ''
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/asvgate"
        "$RUNNER_TEMP/asvgate/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Restore the environments
      id: environments
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/asvgate.env/${{ inputs.key }}
        key: asvgate-${{ inputs.key }}-${{ runner.os }}-${{ runner.arch }}-${{ env.pythonLocation }}-${{ hashFiles('**/asv.conf.json*', '**/pyproject.toml', '**/setup.py', '**/setup.cfg', '**/requirements*.txt', '**/environment*.yml') }}
    # They change with the code, so each run saves its own, and starts from the newest.
    - name: Restore the footprints
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/asvgate.env/${{ inputs.key }}/footprints
        key: asvgate-footprints-${{ inputs.key }}-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: asvgate-footprints-${{ inputs.key }}-${{ runner.os }}-${{ runner.arch }}-
    - name: Judge
      if: inputs.verb != 'merge'
      shell: bash
      env:
        ASVGATE_ENV_DIR: ${{ inputs.cache == 'true' && format('{0}/asvgate.env/{1}', runner.temp, inputs.key) || env.ASVGATE_ENV_DIR }}
        ASVGATE: ${{ inputs.executable || format('{0}/asvgate/bin/asvgate', runner.temp) }}
        REPORT: ${{ runner.temp }}/asvgate-${{ inputs.key }}
        VERB: ${{ inputs.verb }}
        BASE: ${{ inputs.base }}
        CONFIG: ${{ inputs.config }}
        BENCH: ${{ inputs.bench }}
        THRESHOLD: ${{ inputs.threshold }}
        ALLOW_INCONCLUSIVE: ${{ inputs.allow-inconclusive == 'true' && 'yes' || '' }}
        OPTIONS: ${{ inputs.options }}
      run: |
        read -ra options <<< "${OPTIONS//$'\n'/ }"
        exec "$ASVGATE" "$VERB" "${options[@]}" ${ALLOW_INCONCLUSIVE:+--allow-inconclusive} \
          ${CONFIG:+--config="$CONFIG"} ${BENCH:+--bench="$BENCH"} ${THRESHOLD:+--threshold="$THRESHOLD"} \
          --markdown "$REPORT/comment.md" --json "$REPORT/verdict.json" --junit "$REPORT/junit.xml" \
          -- "$BASE" HEAD
    - name: Join the shards
      if: inputs.verb == 'merge'
      shell: bash
      env:
        ASVGATE: ${{ inputs.executable || format('{0}/asvgate/bin/asvgate', runner.temp) }}
        REPORT: ${{ runner.temp }}/asvgate-${{ inputs.key }}
        SHARDS: ${{ inputs.shards }}
      run: |
        shopt -s globstar
        exec "$ASVGATE" merge \
          --markdown "$REPORT/comment.md" --json "$REPORT/verdict.json" --junit "$REPORT/junit.xml" \
          -- "$SHARDS"/**/verdict.json
    # A job that runs out of time counts as cancelled, and must not leave an older verdict standing.
    - name: Summarise
      if: ${{ always() }}
      shell: bash
      env:
        REPORT: ${{ runner.temp }}/asvgate-${{ inputs.key }}
      run: test ! -e "$REPORT/comment.md" || cat "$REPORT/comment.md" >> "$GITHUB_STEP_SUMMARY"
    - name: Comment
      if: ${{ always() && inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        ASVGATE: ${{ inputs.executable || format('{0}/asvgate/bin/asvgate', runner.temp) }}
        REPORT: ${{ runner.temp }}/asvgate-${{ inputs.key }}
        KEY: ${{ inputs.key }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: '"$ASVGATE" comment "$REPORT/comment.md" --key="$KEY"'
    # actions/cache by itself would save nothing after a slowdown, when the next run is soonest.
    - name: Keep the environments
      if: ${{ !cancelled() && inputs.cache == 'true' && steps.environments.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/asvgate.env/${{ inputs.key }}
        key: ${{ steps.environments.outputs.cache-primary-key }}
    - name: Keep the footprints
      if: ${{ !cancelled() && inputs.cache == 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/asvgate.env/${{ inputs.key }}/footprints
        key: asvgate-footprints-${{ inputs.key }}-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
