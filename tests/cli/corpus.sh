#!/bin/bash
# The command on the corpus's archives.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
[[ ${VKREFIT_CORPUS:-} ]] || { echo "skipped: VKREFIT_CORPUS is not set"; exit 77; }
VKREFIT_CORPUS=$(realpath "$VKREFIT_CORPUS")

test_the_corpus_archives_load() {
  status 0 vkrefit compile --targets none "$VKREFIT_CORPUS"/sascha-fossils/*.foz
  equal "$(wc -l <out)" 28 # of 33: the samples share their overlay
  equal "$(jq -r '.stages[].status' out | sort -u)" optimized
  equal "$(jq 'select(.source | test("specializationconstants")) | .stages[].specialization[0][1] | values | tonumber' out | sort | xargs)" "0 1 2"
}

run_tests
