#!/usr/bin/env bash
# The last step of action.yml, which sets the INPUT_ variables.
set -euo pipefail

arguments=("$INPUT_COMMAND")
add() { [[ -z $2 ]] || arguments+=("$1" "$2"); }
add --baseline "$INPUT_BASELINE"
add --shard "$INPUT_SHARD"
add --json-file "$INPUT_JSON"
add --sarif "$INPUT_SARIF"
add --junit "$INPUT_JUNIT"
[[ $INPUT_COMMAND == merge ]] || add --timeout "$INPUT_TIMEOUT"
# xargs splits at spaces and honours quotes, and expands nothing.
options=$(xargs -r printf '%s\n' <<< "$INPUT_OPTIONS")
[[ -z $options ]] || mapfile -t -O "${#arguments[@]}" arguments <<< "$options"
arguments+=(--)
while IFS= read -r path; do
  [[ -z $path ]] || arguments+=("$path")
done <<< "$INPUT_PATHS"

echo "::add-matcher::$(dirname "$0")/problem_matcher.json"
# What a kernel prints must not pass for a command to the runner.
token=$(< /proc/sys/kernel/random/uuid)
echo "::stop-commands::$token"
status=0
ptosim "${arguments[@]}" 2>&1 || status=$?
echo "::$token::"
echo "::remove-matcher owner=ptosim::"
exit "$status"
