#!/bin/bash
# The command with little address space.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# within KIB ARGUMENTS...
within() (
  ulimit -v "$1"
  vkrefit "${@:2}"
)

within 40000 --version &>/dev/null || { echo "skipped: this build, as a sanitizer's, does not start in 40 MB"; exit 77; }

test_a_large_module_fails_and_the_others_go_on() {
  local body
  body=$(seq -f 'x = x * x + %g.0;' 1000)
  shader in/a-large.comp.spv "$(for i in $(seq 60); do echo "float f$i(float x) { $body return x; }"; done)
    void main() {}" --keep-uncalled
  fragment in/small.frag.spv 'a + b'
  for limit in 40000 70000 100000; do
    status 1 within $limit opt in -o result$limit --jobs 16
    equal "$(cat err)" "vkrefit: in/a-large.comp.spv: failed: out of memory"
    equal "$(ls result$limit)" small.frag.spv
  done
}

run_tests
