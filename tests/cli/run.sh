#!/bin/bash
# `vkrefit run`, with shell commands in place of a game. tests/layer runs real programs.
# shellcheck source-path=SCRIPTDIR disable=SC2016
source "$(dirname "$0")/common.sh"
export XDG_STATE_HOME=$scratch/state

test_the_game_gets_the_layer_and_the_settings() {
  : >my.rules
  XDG_DATA_DIRS='' status 0 vkrefit run --mode substitute --targets a660 --rules my.rules --dir here -- env
  for line in VKREFIT=1 VKREFIT_MODE=substitute VKREFIT_TARGETS=a660 "VKREFIT_RULES=$(pwd -P)/my.rules" \
    "VKREFIT_DIR=$(pwd -P)/here" "XDG_DATA_DIRS=/usr/local/share:/usr/share:${vkrefit_path%/bin/*}/share"; do
    has_line out "$line"
  done
  VKREFIT_MATH=fast status 0 vkrefit run env -u HOME
  has_line out VKREFIT_MATH=fast
  lacks out VKREFIT_DIR
  has err "nothing was captured"
  # shellcheck disable=SC2088 # the command expands it
  HOME=$PWD VKREFIT_DIR='~/cap' status 0 vkrefit run env
  has_line out "VKREFIT_DIR=$PWD/cap"
  absent ./~
}

test_the_layer_names_its_logs() {
  mkdir launcher game temporary
  record 01 '"menu"' navi21 '"Instructions": 1' >launcher/a.jsonl
  record 02 '"level"' navi21 '"Instructions": 1' | tee game/a.jsonl | sed 's/02/03/' >game/b.jsonl
  TMPDIR=$PWD/temporary status 0 vkrefit run -- \
    sh -c 'printf "%s\0" "$PWD/game/a.jsonl" "$PWD/launcher/a.jsonl" "$PWD/game/b.jsonl" >>"$VKREFIT_RUN_FILE"'
  has err "launcher: 1 pipeline"
  has err "game: 2 pipelines"
  TMPDIR=$PWD/temporary status 127 vkrefit run -- ./no-such-game
  equal "$(ls temporary)" ""
}

test_a_game_that_cannot_reach_the_list_is_found_by_its_run() {
  mkdir -p "$XDG_STATE_HOME/vkrefit/game"
  record 01 '"mine"' navi21 '"Instructions": 1' >line
  record 02 '"other"' navi21 '"Instructions": 1' >"$XDG_STATE_HOME/vkrefit/game/other.jsonl"
  TMPDIR=missing status 0 vkrefit run -- sh -c \
    '{ echo "{\"event\": \"process\", \"run\": \"$VKREFIT_RUN_ID\"}"; cat line; } >"$XDG_STATE_HOME/vkrefit/game/new.jsonl"'
  has err "game: 1 pipeline"
  has err mine
}

test_a_bad_setting_stops_it_before_the_game() {
  status 2 vkrefit run --mode subst -- touch started
  status 2 vkrefit run --rules missing.rules -- touch started
  absent started
}

test_the_status_is_the_games() {
  status 42 vkrefit run -- sh -c 'exit 42'
  status 127 vkrefit run -- ./no-such-game
  has err "no-such-game: No such file"
  echo 'exit 7' >script
  status 126 vkrefit run -- ./script
  chmod +x script
  status 7 vkrefit run -- ./script
  status $((128 + 9)) vkrefit run -- sh -c 'kill -KILL $$'
}

test_signals_reach_the_game() {
  status 5 vkrefit run -- sh -c 'trap "exit 5" TERM; kill -TERM $PPID; for i in $(seq 200); do sleep 0.05; done'
}

test_the_summary_covers_this_run_only() {
  mkdir capture
  record 01 '"yesterday"' navi21 '"Instructions": 900' >capture/old.jsonl
  record 02 '"today"' navi21 '"Instructions": 10' >line
  status 0 vkrefit run --dir capture -- sh -c 'echo frame; cp line "$VKREFIT_DIR/new.jsonl"'
  equal "$(cat out)" frame
  has err "1 pipeline, 1 stage"
  has err today
  lacks err yesterday
}

test_pending_pipelines_are_finished() {
  fragment a.frag.spv 'a * b + a'
  vkrefit compile --targets a660 --option fuse_ffma32=0 a.frag.spv >direct
  mkdir capture
  cp a.frag.spv "capture/$(jq -r '.stages[0]["module"]' direct).spv"
  jq -c '{format, event: "process", settings},
    {format, pipeline, stages: [.stages[0] | {stage, "module": .["module"], status: "pending", substituted: true}]}' direct >left
  status 0 vkrefit run --dir capture -- cp left capture/game.jsonl
  has err "1 stage, 1 optimized, 1 substituted"
  equal "$(jq -c '[.stages[0].targets[].hash]' capture/game-finished.jsonl)" "$(jq -c '[.stages[0].targets[].hash]' direct)"
  status 0 vkrefit report capture
  lacks out pending
}

run_tests
