name: ptosim
description: Check PTO kernels for races and deadlocks, or run them against their goldens and their cycles
inputs:
  paths:
    description: Kernels, cases or directories of them, one on each line
    required: true
  command:
    description: check, run or verify; or merge, for which the paths are JSON results or folders of them
    default: check
  options:
    description: More options. Quotes group words, and nothing is expanded
    default: ''
  baseline:
    description: A saved JSON result, whose findings are accepted
    default: ''
  shard:
    description: I/N, for one job of a matrix
    default: ''
  timeout:
    description: Seconds for each kernel
    default: '600'
  json:
    description: The file for the JSON result
    default: ptosim.json
  sarif:
    description: The file for the SARIF report
    default: ptosim.sarif
  junit:
    description: The file for the JUnit report
    default: ptosim.xml
  install:
    description: Builds this revision of ptosim, and caches it. With false, the one on the PATH is used
    default: 'true'
runs:
  using: composite
  steps:
    - name: Install the packages that ptosim needs
      id: prepare
      if: inputs.install == 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        ./dev packages
        # A build fits only its own sources, and the libraries that it was linked against.
        digest=$({
          find CMakeLists.txt isa sim models traces frontends -type f -print0 | sort -z | xargs -0 sha256sum
          cat /etc/os-release
          c++ --version
          uname -m
        } | sha256sum)
        echo "key=ptosim-${digest:0:32}" >> "$GITHUB_OUTPUT"
    - name: Restore ptosim
      id: restore
      if: inputs.install == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/ptosim
        key: ${{ steps.prepare.outputs.key }}
    - name: Build ptosim
      if: inputs.install == 'true' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/dev" install "$RUNNER_TEMP/ptosim"'
    # The plain cache action would save nothing in a job that finds a race.
    - name: Save ptosim
      if: inputs.install == 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/ptosim
        key: ${{ steps.prepare.outputs.key }}
    - name: Put ptosim on the PATH
      if: inputs.install == 'true'
      shell: bash
      run: echo "$RUNNER_TEMP/ptosim/bin" >> "$GITHUB_PATH"
    - name: Run ptosim
      shell: bash
      # Inputs go through the environment, so that none is ever read as shell code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_JSON: ${{ inputs.json }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_JUNIT: ${{ inputs.junit }}
      run: '"$GITHUB_ACTION_PATH/frontends/package/action.sh"'
