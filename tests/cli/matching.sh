#!/bin/bash
# How two written logs line up. A shader's cost is its module's number.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# stage KIND MODULE [FIELDS]
stage() {
  printf '{"stage": "%s", "module": "%s", "status": "optimized", "instructions": {"before": %s}, %s' "$1" "$2" "$2" "${3:+$3, }"
  printf '"targets": {"navi21": {"status": "ok", "stats": {"Instructions": %s}}}}' "$2"
}

# files PATH=MODULE...
files() {
  local file
  for file; do
    echo "{\"format\": 1, \"pipeline\": \"${file#*=}\", \"source\": \"${file%=*}\", \"stages\": [$(stage fragment "${file#*=}")]}"
  done
}

# live VERTEX FRAGMENT [BINDING [CONSTANT [FIELDS]]]: a pipeline of a capture. Its hash spells all that.
live() {
  printf '{"format": 1, "pipeline": "%s", "link": true, %s' "$1/$2${3:+/$3}${4:+/$4}" "${5:+$5, }"
  printf '"state": {"bindings": [[0, %s, 1, 1]]}, "stages": [%s, %s]}\n' "${3:-0}" "$(stage vertex "$1")" \
    "$(stage fragment "$2" "${4:+\"specialization\": [[0, \"$4\"]]}")"
}

# What is not simply unchanged between `before` and `after`, as BEFORE>AFTER:HOW.
changes() {
  vkrefit report before after -f json | jq -r '[.pipelines[] | select(.matched_by != "hash") |
    "\(.pipeline_before // "")>\(.pipeline):\(.matched_by // .state)"] | sort | join(" ")'
}

# lines_up 'BEFORE FILES' 'AFTER FILES' CHANGES
# shellcheck disable=SC2086
lines_up() {
  files $1 >before
  files $2 >after
  equal "$(changes)" "$3"
}

test_a_checkout_moves_and_gains_a_folder() {
  lines_up '/a/ui/x=1 /a/ui/y=2' '/b/c/ui/x=3 /b/c/ui/y=2 /b/c/dlc/x=4' '1>3:path >4:new'
  lines_up '/a/ui/x=1 /a/ui/y=2' '/b/ui/x=3 /b/ui/y=4 /b/x=5' '1>3:path 2>4:path >5:new'
  lines_up 'old/x=1' 'new/x=2 new/copy/x=1' '1>2:path >1:new'
  lines_up 'a/x=1 a/ui/x=2' 'b/x=3 b/ui/x=4 b/dlc/x=5 b/dlc/ui/x=6' '1>3:path 2>4:path >5:new >6:new'
  lines_up './p/x=1 ./q/x=2' '/w/p/x=3 /w/q/x=4' '1>3:path 2>4:path'
  lines_up 's/x=1 s/y=2' 's/base/x=3 s/base/y=2 s/dlc/x=4 s/dlc/y=5' '1>3:path >4:new >5:new'
}

test_a_renamed_folder_is_a_guess_that_is_named() {
  lines_up 'a/ui/x=1 a/ui/y=2 a/sea/x=3 a/sea/y=4 a/z=5' 'b/hud/x=6 b/hud/y=2 b/dlc/x=7 b/sea/x=3 b/sea/y=4 b/z=5' \
    '1>6:file name >7:new'
  status 1 vkrefit report before after --fail-on 'cost>+0'
  has_line out "    was 1  a/ui/x, by file name"
  has err "1 -> 6 (+500.00%); matched by file name with a/ui/x"
}

test_unrelated_files_stay_apart() {
  lines_up 'x=1 y=2' 'x=1 z=3' '>2:removed >3:new'
  lines_up 'k=9 p/x=1 q/x=2' 'k=9 r/x=3 s/x=4' '>1:removed >2:removed >3:new >4:new'
  lines_up 'x=1 y=2' 'x=1 z=2' ''
}

test_a_file_counts_and_not_its_content() {
  lines_up 'x=1 y=2' 'x=2 y=1' '1>2:path 2>1:path'
  lines_up 'x=1 y=2' 'x=2 y=2' '1>2:path'
  lines_up 'x=1 y=1' 'x=2 y=1' '1>2:path'
  lines_up 'a/x=1 a/y=1' 'b/x=1 b/y=2' '1>2:path'
  lines_up 'x=1 y=1' 'x=2 y=2 z=2' '1>2:path'
  lines_up 'x=1 y=1' 'y=1' ''
}

test_names() {
  { live 1 10 1 '' '"name": "water"'; live 1 20 2 '' '"name": "lava"'; live 1 30 3 '' '"name": "fs.0123abcd"'; } >before
  { live 2 11 4 '' '"name": "water"'; live 1 21 2 '' '"name": "ice"'; live 1 31 3 '' '"name": "fs.99887766"'; } >after
  equal "$(changes)" "1/10/1>2/11/4:name 1/30/3>1/31/3:likeness >1/20/2:removed >1/21/2:new"
  { live 1 10 '' '' '"name": "object 1"'; live 1 20 '' '' '"name": "object 2"'; } >before
  { live 1 10 '' '' '"name": "object 2"'; live 1 20 '' '' '"name": "object 1"'; } >after
  equal "$(changes)" ""
  record 01 '"water"' navi21 '"VGPRs": 20' >before
  { record 02 '"water"' navi21 '"VGPRs": 30'; record 03 '"water"' navi21 '"VGPRs": 30'; } >after
  equal "$(changes)" ">01:removed >02:new >03:new"
}

test_an_edit_without_a_name() {
  { live 1 10; live 2 20; live 3 30 1; live 4 40 2; live 5 50 3; } >before
  { live 1 90; live 2 21; live 6 31 1; live 4 41 7; live 8 80 4; } >after
  equal "$(changes)" "1/10>1/90:likeness 2/20>2/21:likeness 3/30/1>6/31/1:likeness 4/40/2>4/41/7:likeness >5/50/3:removed >8/80/4:new"
  { live 1 10; live 1 20; } >before
  { live 1 22; live 1 11; } >after
  equal "$(changes)" "1/10>1/11:likeness 1/20>1/22:likeness"
  live 1 33 >>after
  equal "$(changes)" ">1/10:removed >1/11:new >1/20:removed >1/22:new >1/33:new"
}

test_specializations() {
  { live 1 10 0 a; live 1 10 0 b; live 1 10 0 c; } >before
  { live 1 11 0 d; live 1 11 0 b; live 1 11 0 a; } >after
  equal "$(changes)" "1/10/0/a>1/11/0/a:likeness 1/10/0/b>1/11/0/b:likeness >1/10/0/c:removed >1/11/0/d:new"
  { live 1 10 0 a; live 1 10 0 b; live 1 10 0 d; } >after
  equal "$(changes)" ">1/10/0/c:removed >1/10/0/d:new"
  { live 1 10 5 a; live 1 10 5 b; live 1 10 5 c; } >after
  equal "$(changes)" "1/10/0/a>1/10/5/a:shaders 1/10/0/b>1/10/5/b:shaders 1/10/0/c>1/10/5/c:shaders"
  live 1 10 0 a >before
  live 1 10 0 b >after
  equal "$(changes)" "1/10/0/a>1/10/0/b:shaders"
}

# capture NAME BODY...: the log of unnamed compute pipelines with one layout, whose hashes count from 1 for `before`.
capture() {
  local name=$1 body hash=0 module
  [[ $name == before ]] || hash=10
  mkdir "$name.capture"
  for body in "${@:2}"; do
    shader a.comp.spv "layout(binding = 0) buffer B { float v; }; void main() { $body; }"
    module=$(vkrefit compile --targets none a.comp.spv | jq -r '.stages[0]["module"]')
    mv a.comp.spv "$name.capture/$module.spv"
    printf '{"format": 1, "pipeline": "%s", "state": {"bindings": [[0, 0, 7, 1]]}, "stages": [%s]}\n' $((++hash)) \
      "{\"stage\": \"compute\", \"module\": \"$module\", \"status\": \"pending\"}" >>"$name.capture/game.jsonl"
  done
  vkrefit compile --targets none "$name.capture" -o "$name"
}

test_fingerprints_find_an_edit_beside_a_new_shader() {
  capture before 'v = sin(v * 3.5) + 0.25' 'v = exp(v / 7.5) - 9.0'
  capture after 'v = max(v, 6.0) * 2.0' 'v = exp(v / 7.5) - 9.5' 'v = sin(v * 3.5) + 0.25; for (int i = 0; i < 9; i++) v *= cos(v)'
  equal "$(changes | sed 's/00000000000000//g')" "01>13:likeness 02>12:likeness >11:new"
  # The edit brings a new layout, and the new shader has the old one.
  sed -i '3s/"bindings":\[/&[0,1,7,1],/' after
  equal "$(changes | sed 's/00000000000000//g')" "01>13:likeness 02>12:likeness >11:new"
}

test_stages_of_one_kind_meet_by_module() {
  rays() { printf '{"format": 1, "pipeline": "%s", "name": "rays", "stages": [%s]}\n' "$*" "$(for module; do stage miss "$module"; echo; done | paste -sd,)"; }
  status 0 vkrefit report <(rays 10 20) <(rays 90 10 20) --fail-on 'cost>+0'
  status 1 vkrefit report <(rays 10 20) <(rays 30 10) --fail-on 'cost>+0'
  has err "miss: 20 -> 30"
}

run_tests
