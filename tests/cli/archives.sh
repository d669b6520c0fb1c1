#!/bin/bash
# Several Fossilize archives together, as Steam keeps them. foz.c covers what is in one.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

word() { printf '%b' "$(printf '\\x%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) 0)"; }

# entry TAG HASH PAYLOAD: not compressed, and with no checksum.
entry() {
  printf '%024x%016x' "$1" "$2"
  for value in ${#3} 1 0 ${#3}; do word "$value"; done
  printf %s "$3"
}

# pipeline HASH: a compute pipeline with its module.
pipeline() {
  local key
  key=$(printf %016x "$1")
  shader a.comp.spv "layout(local_size_x = $1) in; void main() {}"
  entry 4 "$1" "$(jq -cn --arg key "$key" --arg code "$(base64 -w0 a.comp.spv)" --argjson codeSize "$(stat -c %s a.comp.spv)" \
    '{version: 6, shaderModules: {($key): {$code, $codeSize}}}')"
  entry 7 "$1" "$(jq -cn --arg key "$key" '{version: 6, computePipelines: {($key): {stage: {stage: 32, "module": $key, name: "main"}}}}')"
}

test_a_pipeline_in_two_archives_is_compiled_once() {
  mkdir -p cache/run
  { empty_archive; pipeline 1; pipeline 2; } >cache/a.foz
  { empty_archive; pipeline 2; pipeline 3; } >cache/run/B.FOZ
  status 0 vkrefit compile cache
  equal "$(jq -r '.pipeline[15:] + " " + .source' out | xargs)" "1 cache/a.foz 2 cache/a.foz 3 cache/run/B.FOZ"
  equal "$(vkrefit compile cache/a.foz ./cache/a.foz | wc -l)" 2
  equal "$(for i in 1 2; do vkrefit compile cache --shard $i/2; done | wc -l)" 3
}

test_files_of_another_purpose_matter_only_alone() {
  mkdir cache
  { empty_archive; pipeline 1; } >cache/game.foz
  empty_archive >cache/empty.foz
  entry 7 1 12345678 | cat cache/empty.foz - >cache/a.last_use.foz
  for inputs in cache 'cache/*.foz'; do
    # shellcheck disable=SC2086 # a pattern
    status 0 vkrefit compile $inputs
    equal "$(wc -l <out) $(cat err)" "1 "
  done
  status 1 vkrefit compile cache/empty.foz
  equal "$(cat err)" "vkrefit: cache/empty.foz: nothing to compile: it is empty"
}

run_tests
