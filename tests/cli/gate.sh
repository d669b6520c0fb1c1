#!/bin/bash
# --fail-on and --budgets as a studio uses them, and the manual's recipe.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
manual=$(realpath "$(dirname "$0")/../../docs/gate.md")

# The manual's first block of code in a language.
block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`\`\`/!p}" "$manual"; }

# file PATH INSTRUCTIONS [VGPRS]
file() {
  record "$(printf '%08d%08d' "$2" "${3:-8}")" "\"$1\"" navi21 "\"Instructions\": $2, \"VGPRs\": ${3:-8}" | sed 's/"name"/"source"/'
}

logs() {
  { file s/water.spv 100 40; file s/underwater.spv 200; file s/ui/text.spv 30; file s/engine/blit.spv 10; } >before
  { file s/water.spv 150 80; tail -n +2 before; } >after
}

# gate STATUS LINE...: with those lines as the budgets.
gate() {
  printf '%s\n' "${@:2}" >budgets
  status "$1" vkrefit report before after --budgets budgets
}

write() {
  mkdir -p "$(dirname "$1")"
  printf '#version 450\nlayout(location = 0) in vec4 a;\nlayout(location = 0) out vec4 color;\nvoid main() { %s; }\n' "$2" >"$1"
}

test_the_manuals_recipe() {
  PATH=$(dirname "$vkrefit_path"):$PATH
  mkdir -p game/ci
  block sh >game/ci/check-shaders
  block ini >game/ci/shaders.budgets
  chmod +x game/ci/check-shaders
  write game/shaders/world/water.frag 'color = a * a'
  write game/shaders/world/sky.frag 'color = a + 1.0'
  status 0 game/ci/check-shaders accept
  mv game 'moved game'
  status 0 'moved game/ci/check-shaders'
  same 'moved game/ci/baseline.jsonl' 'moved game/build/shaders.jsonl'
  cd 'moved game'
  write shaders/ui/water.frag 'color = sqrt(a)'
  status 0 ci/check-shaders
  has_line build/shaders.md "2 pipelines compared, 1 new, 0 removed."
  write shaders/world/water.frag 'vec4 t[200]; for (int i = 0; i < a.w; i++) t[i] = a * i; color = t[int(a.x)]'
  status 1 ci/check-shaders
  has err "ci/shaders.budgets:4: fails on Scratch > +0: navi21: build/spirv/shaders/world/water.frag.spv"
  has_line build/shaders.md "### Shader costs: the gate failed"
  status 0 ci/check-shaders accept
  status 0 ci/check-shaders
}

test_reproducible_logs() {
  fragment one/in/a.frag.spv 'a * b'
  fragment one/in/b.frag.spv 'a / b'
  echo 'swap: (ixor a@32 99) => (ixor 99 a)' >one/my.rules
  cp -r one two
  (cd one && vkrefit compile --reproducible --rules my.rules in --jobs 1 -o log)
  (cd two && vkrefit compile --reproducible --rules my.rules in --jobs 4 -o log)
  same one/log two/log
  lacks one/log time_us

  make_capture
  jq -c 'select(.stages) | .pipeline = ("1", "2")' capture/game.jsonl >records
  cp records capture/game.jsonl
  vkrefit compile --reproducible capture >first
  tac records >capture/game.jsonl
  same first <(vkrefit compile --reproducible capture)
}

test_a_gate_that_cannot_tell_says_why() {
  logs
  cannot() {
    status 2 vkrefit report "${@:2}" --fail-on 'VGPRs>999'
    has err "$1"
  }
  jq -c 'if .source == "s/water.spv" then .stages[0] |= {stage, status: "pending"} else . end' after >pending
  cannot "s/water.spv (0000015000000080) fragment: it is still pending in the later log" before pending
  cannot "pending in the baseline" pending after
  cannot "pending in the log" pending
  status 0 vkrefit report before pending --fail-on 'pending>1'
  status 0 vkrefit report before pending --fail-on 'VGPRs>999' --exclude /water
  head -c -20 after >short
  cannot "a log is cut off at short:4" before short
  cannot "a log is cut off at short:4" short
  sed '1s/, "stats": {[^}]*}//' after >bare
  cannot "it is ok in the later log, but has no stats" before bare
  cannot "it no longer has that statistic" before <(sed '1s/VGPRs/Other/' after)
  cannot "nothing was compared" before <(file other.spv 1)
  cannot "2 of its 4 pipelines are gone" before <(head -2 after)
  cannot "every pipeline is excluded" before after --exclude spv
  cannot "there is no pipeline" /dev/null
  status 2 vkrefit report before <(sed '2s/^/x/' after) --fail-on 'VGPRs>999' -f markdown
  has_line out "### Shader costs: the gate could not be checked"
}

test_new_and_removed_pipelines_have_budgets() {
  logs
  { head -2 before; file s/new.spv 7; } >after
  gate 0 'fail-on removed>2' 'fail-on removed>50%' 'fail-on new>1'
  gate 1 'fail-on removed>=50%'
  gate 1 'fail-on removed>9' 'fail-on new>0'
  has err "budgets:2: fails on new>0: 1 new, such as s/new.spv"
  gate 0 'fail-on cost>+0' '[ui]' 'waive removed'
}

test_a_lost_stage_or_target_is_a_regression() {
  logs
  sed '1s/"ok"/"unsupported", "reason": "Float64"/' before >after
  gate 1 'fail-on cost>+0'
  has err "fails on a lost stage: navi21: s/water.spv (0000010000000040) fragment: it has no figures: unsupported: Float64"
  gate 0 'fail-on lost>1'
  gate 0 'fail-on cost>+0' '[water.spv]' 'waive navi21:lost'
  cp before after
  jq -c '.stages[0].targets |= . + {"radv:vangogh": .navi21}' after >before
  gate 1 'fail-on cost>+0'
  equal "$(cat err)" "vkrefit: fails on a lost stage: radv:vangogh: the later log lacks this target; --targets chooses which are compared"
  echo 'fail-on radv:vangogh:cost>+0' >>budgets
  status 0 vkrefit report before after --budgets budgets --targets navi21
  status 1 vkrefit report before --fail-on 'radv:vangogh:frag:total:Instrs>339'
  has err "radv:vangogh: in total: 340"
}

test_budgets_and_waivers() {
  logs
  local general=('fail-on cost > +10%' 'fail-on total:Instrs > +1%  # all together' "FAIL-ON 'VGPRs>64'")
  gate 1 "${general[@]}"
  has err "budgets:3: fails on VGPRs>64: navi21: s/water.spv"
  gate 0 "${general[@]}" '[water.spv]  # see [notes]' 'waive cost <= +50%' 'waive instructions' 'waive vgprs<=80'
  has err "budgets:5: waived cost > +10%: navi21: s/water.spv"
  lacks err stale
  gate 1 "${general[@]}" '[water.spv]' 'waive cost <= +49%' 'waive instructions' 'waive vgprs'
  for heading in 'S/WAT*' 00000100 s; do gate 0 "${general[@]}" "[$heading]" 'waive all'; done
  gate 1 "${general[@]}" '[water.spv]' 'waive all' 'fail-on VGPRs>72'
  gate 1 "${general[@]}" '[water.spv]' 'waive vertex:all' '[ater.spv]' 'waive all'
  gate 0 '[water.spv]' 'fail-on cost>150'
  gate 1 '[ui/]' 'fail-on cost>99' '[*]' 'fail-on cost>199'
  gate 2 '[gone.spv]' 'fail-on cost>1'
  has err "budgets:2: 'cost>1' cannot be checked: no pipeline matches gone.spv"
  gate 2 'waive cost'

  gate 0 'fail-on cost>999' '[ui]' 'waive cost' 'waive csot' '[gone]' 'waive all' '[empty]'
  diff - err <<'END'
vkrefit: budgets:3: 'waive cost' is stale: it excuses nothing
vkrefit: budgets:4: 'waive csot' is stale: no shader has such a statistic
vkrefit: budgets:6: 'waive all' is stale: no pipeline matches its heading
vkrefit: budgets:7: 'empty' is stale: the heading has no line under it
END
}

test_each_of_two_equal_files_has_its_own_budget() {
  { file a.spv 10; file b.spv 10; } >before
  { file a.spv 20; file b.spv 20; } >after
  for name in a b; do
    gate 1 "[$name.spv]" 'fail-on cost>15'
    gate 1 'fail-on total:cost>+0' "[$name.spv]" 'waive cost'
    gate 1 'fail-on cost>+0' "exclude $name.spv"
    lacks err $name.spv
  done
  gate 0 'fail-on total:cost>20'
}

test_exclusions() {
  logs
  status 0 vkrefit report before after --fail-on 'cost>+0' --exclude 'S/w*.spv' --exclude 00000010 --exclude nothing
  has_line out "Pipelines: 2 in both logs, 0 new, 0 removed, 2 excluded"
  equal "$(cat err)" "vkrefit: the exclusion 'nothing' matches no pipeline"
  mkdir ci
  head -1 after >ci/empty-project.jsonl
  file water/ocean.frag.spv 5 96 | tee -a before >>after
  block text >ci/budgets
  status 0 vkrefit report before after --budgets ci/budgets
  has out "1 excluded"
  status 2 vkrefit report before after --budgets ci/budgets -o ci/budgets
}

test_mistakes_in_budgets_get_their_lines() {
  logs
  gate 2 '# fine' 'cost>1' 'fail-on cost' 'fail-on' '[open' 'waive total:cost' 'waive lost>1' 'fail-on a660:new>1' '[x]' 'exclude y' \
    'waive cost = 9'
  equal "$(cut -d: -f3 err | xargs)" "2 3 4 5 6 7 8 10 11"
  equal "$(cat out)" ""
  gate 2 '# nothing'
  gate 2 $'# old Mac\rfail-on cost>1'
  has err "CR alone"
  gate 1 $'\xef\xbb\xbf# Windows\r' $'\tfail-on\tcost>1 \r'
  gate 1 $'\xc2\xa0fail-on\xc2\xa0cost>1\xc2\xa0'
  iconv -t UTF-16 budgets >wide
  status 2 vkrefit report after --budgets wide
  has err "wide:1: not text"
  status 2 vkrefit report after --budgets missing
}

run_tests
