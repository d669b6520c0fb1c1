#!/bin/bash
# Capture folders with several runs, and what reports tell of where a log came from.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# process FILE NAME START END [RUN]: the log of a process with one pipeline. START and END are seconds.
process() {
  local minute=2026-01-31T18:00
  mkdir -p "$(dirname "$1")"
  {
    jq -cn --arg started "$minute:$3Z" --arg run "${5:-}" \
      '{format: 1, event: "process", program: "game", $started, run: (if $run == "" then null else $run end)}'
    [[ -z $2 ]] || record "$2" "\"$2\"" navi21 '"Instructions": 10'
    echo "{\"format\": 1, \"event\": \"summary\", \"ended\": \"$minute:$4Z\"}"
  } >"$1"
}

names() { vkrefit report "$@" --format csv --sort name 2>/dev/null | tail -n +2 | sed 's/.*,//' | xargs; }

test_the_last_run_is_shown_and_named() {
  process cap/z.jsonl old 10 11 1
  process cap/b.jsonl launcher 20 21 2
  process cap/a.jsonl game 22 29 2
  process cap/c.jsonl '' 30 31 3
  status 0 vkrefit report cap
  has_line out "Shown: run 2 of 3 (game, 2 processes, 2026-01-31 18:00:20 UTC)"
  has_line out "    3  game, 2026-01-31 18:00:30 UTC, no pipeline"
  equal "$(names cap)" "game launcher"
  equal "$(names cap --run 1)" old
  equal "$(names cap --run all)" "game launcher old"
  status 0 vkrefit report cap --format csv
  has err "cap: reading run 2 of 3"
  status 0 vkrefit report cap cap --run 1,last
  has out "Before: run 1 of 3"
  has_line out "GAINED: 2"
  status 1 vkrefit show cap old
  has_line out "Shown: all 3 runs together"
  status 2 vkrefit show cap old --run 2
  status 2 vkrefit report cap --run 4
  has err "cap has no run 4, only 3"
  status 2 vkrefit report cap --run 0
  status 0 vkrefit report cap --run previous,last
  has out "Before: run 1 of 3"
  has out "After:  run 2 of 3"
  status 2 vkrefit report cap/a.jsonl --run 1,2
  status 2 vkrefit report cap/a.jsonl cap --run previous,last
  rm cap/z.jsonl
  status 2 vkrefit report cap --run previous,last
  has err "cap has no previous run"
}

test_processes_that_overlap_are_one_run() {
  process cap/1.jsonl old 10 11
  process cap/2.jsonl parent 11 19
  process cap/3.jsonl child 12 13
  process cap/4.jsonl sibling 14 15
  equal "$(names cap)" "child parent sibling"
}

test_each_folder_has_its_last_run() {
  process all/a/1.jsonl a1 10 11
  process all/a/2.jsonl a2 12 13
  process all/b/1.jsonl b1 10 11
  equal "$(names all)" "a2 b1"
  status 0 vkrefit report all
  has out "2 of the 3 runs in 2 folders"
}

test_a_finished_log_stays_with_its_run() {
  process cap/1.jsonl old 10 11
  record late '"late"' navi21 '"Instructions": 10' >cap/1-finished.jsonl
  process cap/2.jsonl new 12 13
  equal "$(names cap)" new
  equal "$(names cap --run 1)" "late old"
  equal "$(names cap/1.jsonl)" "late old"
}

test_logs_without_times_are_read_together() {
  process one first 10 11
  process two second 12 13
  mkdir cap
  jq -c 'del(.started, .ended)' one >cap/1.jsonl
  jq -c 'del(.started, .ended)' two >cap/2.JSONL
  equal "$(names cap)" "first second"
  equal "$(names cap --run 2)" second
  equal "$(names cap --run previous) $(names cap --run last)" "first second"
  status 0 vkrefit report cap
  has_line out "Shown: all 2 runs together"
}

test_compile_takes_the_run_that_report_shows() {
  make_capture
  for run in 1 2; do
    process header '' 1$run 1$run
    { head -1 header; jq -c ".pipeline = \"$run\"" capture/game.jsonl; } >capture/$run.jsonl
  done
  rm capture/game.jsonl
  status 0 vkrefit compile capture
  has err "reading run 2 of 2"
  equal "$(jq -r .pipeline out)" 0000000000000002
  equal "$(vkrefit compile capture --run all | wc -l)" 2
}

test_a_bad_module_is_named_once() {
  make_capture
  local module=(capture/*.spv)
  jq -c 'select(.stages) | .pipeline = ("1", "2")' capture/game.jsonl >capture/more.jsonl
  echo damage >>"${module[0]}"
  status 1 vkrefit compile capture
  equal "$(cat err)" "vkrefit: ${module[0]}: the module is damaged (its hash differs from its name)"

  head -c 200 a.frag.spv >cut.spv
  status 1 vkrefit compile cut.spv
  local hash
  hash=$(jq -r '.stages[0]["module"]' out)
  mv cut.spv "capture/$hash.spv"
  sed -i "s/$(basename "${module[0]}" .spv)/$hash/" capture/*.jsonl
  status 1 vkrefit compile capture
  equal "$(wc -l <out) $(wc -l <err)" "3 1"
  has err "module $hash: invalid: "
}

test_a_damaged_log_does_not_hide_the_others() {
  process cap/2.jsonl good 10 11
  head -c 5000 /dev/zero >cap/1.jsonl
  status 2 vkrefit report cap
  has err "cap/1.jsonl: not a log"
  has out good
}

test_a_line_has_a_limit() {
  truncate -s 1G zeros.jsonl
  status 2 vkrefit report zeros.jsonl
  equal "$(cat out err)" "vkrefit: zeros.jsonl:1: the line is longer than the limit of 256 MiB"
  process log one 10 11
  status 2 vkrefit report <(head -1 log; head -c 300M /dev/zero; echo; tail -n +2 log; echo junk)
  has err ":2: the line is longer"
  has err ":5: not a JSON object"
  has out "1 pipeline"
}

test_the_gpu_is_named_and_the_arguments_are_not() {
  {
    echo '{"format": 1, "event": "process", "program": "/opt/game --token=SECRET --dir=/tmp/SECRET"}'
    echo '{"format": 1, "event": "device", "name": "Radeon", "driver": "radv", "driver_version": "Mesa 26.1"}'
    record 1 null navi21 '"Instructions": 10'
  } >log
  mkdir cap
  tee cap/1.jsonl <log >cap/2.jsonl
  for format in csv html text; do
    status 0 vkrefit report cap --format $format
    lacks out SECRET
  done
  has_line out "    1  game"
  has out "captured on Radeon with radv Mesa 26.1"
}

run_tests
