name: asvgate
description: Fail a pull request that makes a Python project's benchmarks slower, and say why.
branding:
  icon: activity
  color: green

inputs:
  base:
    description: >-
      The commit or branch to compare with. The default, `:github`, is a pull request's base branch,
      or what the default branch was before a push.
    default: ":github"
  verb:
    description: >-
      The asvgate command to run. `compare` measures both commits in turns. `continuous` does the
      same after asv has measured them, and says where asv disagrees. `merge` joins the reports of
      jobs that each compared a part of the cases.
    default: continuous
  config:
    description: >-
      The path of the project's asv.conf.json. It is found without this if it lies at the root of
      the repository or in a folder such as benchmarks/ or asv/.
  bench:
    description: >-
      A regular expression. Only the benchmark cases whose names match are compared.
  threshold:
    description: >-
      A case fails if it is slower by more than this fraction: 0.05 is 5%. By default, `threshold`
      in asvgate.toml, or else 0.05.
  allow-inconclusive:
    description: >-
      If `true`, the job passes when its only problem is cases that are too noisy to judge.
    default: "false"
  options:
    description: >-
      More options for `compare` or `continuous`, separated by spaces, such as `--all --strict`.
      Quotes are not understood, so a value cannot hold a space.
  shards:
    description: >-
      For `merge`, the folder into which the other jobs' reports were downloaded, each in a folder
      of its own.
    default: shards
  executable:
    description: >-
      The path of an `asvgate` command that is already installed. By default the action installs its
      own. Set it if the benchmarks use packages of your job's Python, with `borrow` or a thin
      environment.
  cache:
    description: >-
      If `true`, later runs reuse the built environments, and the record of what each case depends
      on.
    default: "true"
  comment:
    description: >-
      If `true`, the report is posted as a comment on the pull request, and later runs replace it.
      The job needs the permission `pull-requests: write`. Pull requests from forks get no comment.
    default: "false"
  key:
    description: >-
      A name for this gate's comment, report folder and cache. If you use the action several times,
      give each use its own.
    default: gate
  token:
    description: >-
      The GitHub token with which the comment is posted.
    default: ${{ github.token }}

outputs:
  report:
    description: >-
      The folder that holds the report in three forms: comment.md, verdict.json and junit.xml.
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
