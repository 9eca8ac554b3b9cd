name: Install asvgate
description: The command alone, for hosted jobs that judge, store and publish.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        cache: pip
        cache-dependency-path: constraints.txt
    - shell: bash
      run: python -m pip install --quiet --constraint constraints.txt .
