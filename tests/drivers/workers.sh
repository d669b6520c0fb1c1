#!/usr/bin/env bash
# workers.sh VKREFIT BUILD-FOLDER: the target `driver` on a mock, which crashes and hangs on request.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
build=$2
export VK_DRIVER_FILES=$build/tests/drivers/mock_vendor.json XDG_CACHE_HOME=/proc/self/cwd/cache MOCK_JOURNAL=journal
export VK_ICD_FILENAMES=$VK_DRIVER_FILES
unset VKREFIT_DEVICE VKREFIT_DRIVER_TIMEOUT

compute() { shader "$1.comp.spv" "layout(binding = 0) buffer B { float x; }; void main() { $2; }"; }
hash_of() { vkrefit compile --targets none "$1" | jq -r '.stages[0]["module"]'; }
field() { jq -r ".stages[0].targets.driver | $1" "${2:-out}" | paste -sd '|'; }

three_shaders() {
  compute a 'x += 1.0'
  compute b 'float y = x; x = y - 2.0'
  compute c 'x *= 3.0'
}

test_any_statistics_are_logged_and_described() {
  compute a 'x += 1.0'
  status 0 vkrefit compile --targets driver a.comp.spv
  equal "$(field '.driver | [.version, .device, .instructions, .registers, .cost] | join(",")')" \
    "Mock 1.0,mock,Static Instrs,Live Registers,Static Instrs"
  has out '"Live Registers":12,"Is Fast":1,"Code Hash":18446744073709551615,"Is Fast (2)":0,"Pipe Cycles":0.25,"Whole Cycles":2,"Slack":-3'
  cp out log.jsonl
  status 0 vkrefit report log.jsonl
  has out "Cost is the driver's Static Instrs"
  has out "Live Registers"
  has out "Mock 1.0"
  status 1 vkrefit report log.jsonl --fail-on 'Live Registers>11'
  status 0 vkrefit report log.jsonl --fail-on 'Pipe Cycles (thousandths)>250'
  status 1 vkrefit report log.jsonl --fail-on 'Pipe Cycles (thousandths)>249'
  for format in csv json markdown html; do
    status 0 vkrefit report log.jsonl --format $format
    has out "Live Registers"
  done
  status 1 vkrefit disasm --target driver a.comp.spv
  has err "the driver gives no listing"
}

# pair NAME OURS THEIRS: a record with so many instructions from navi21 and from a driver.
pair() {
  local rest='"VGPRs": 8, "Subgroups per SIMD": 32'
  record "$1" "\"$1\"" navi21 "\"Instructions\": $2, $rest" |
    jq -c --argjson theirs "$3" '.stages[0].targets |= . + {"radv:vangogh": (.navi21 | .stats.Instructions = $theirs |
      .driver = {name: "radv", version: "1", chip: "vangogh", like: "navi21"})}'
}

test_our_prediction_stands_beside_the_driver() {
  { pair a 100 100 && pair b 220 200 && pair c 150 300; } >log.jsonl
  status 0 vkrefit report log.jsonl
  has out "Our prediction, navi21 (another chip), beside radv:vangogh: 3 shaders"
  has_line out "  instructions          470        600         +0.0%         66%  0.500"
  has_line <(grep -A2 Furthest out | tr -s ' ') " 150 / 300 150 / 300 8 / 8 32 / 32 c (c) fragment"
  status 0 vkrefit report log.jsonl --format json
  equal "$(jq -c '.predictions[0] | [.totals.Instructions.order, .shaders[0].driver.Instructions]' out)" "[0.5,300]"
  for format in markdown html; do
    status 0 vkrefit report log.jsonl --format $format
    has out "of its instructions on 66"
  done
}

test_a_crash_costs_one_pipeline() {
  three_shaders
  MOCK_CRASH=$(hash_of b.comp.spv) status 1 vkrefit compile --targets driver,navi21 -j 2 .
  equal "$(field .status)" "ok|failed|ok"
  has err "b.comp.spv: driver: failed: the driver crashed (Aborted): out of luck"
  equal "$(jq -r '.stages[0].targets.navi21.status' out | sort -u)" ok
  MOCK_EXIT=$(hash_of b.comp.spv) status 1 vkrefit compile --targets driver .
  has err "the driver's process exited with status 3"
  MOCK_REFUSE=$(hash_of b.comp.spv) status 1 vkrefit compile --targets driver .
  has err "the driver refuses the VkPipeline: VK_ERROR_OUT_OF_DEVICE_MEMORY"
  # No failure was kept.
  status 0 vkrefit compile --targets driver .
}

test_a_hang_costs_one_pipeline() {
  three_shaders
  MOCK_HANG=$(hash_of a.comp.spv) VKREFIT_DRIVER_TIMEOUT=2 status 1 vkrefit compile --targets driver -j 1 .
  equal "$(field .status)" "failed|ok|ok"
  has err "the driver took more than 2 s"
  VKREFIT_DRIVER_TIMEOUT=soon status 2 vkrefit compile --targets driver .
  has err "VKREFIT_DRIVER_TIMEOUT takes seconds"
}

test_answers_are_kept_for_a_version_and_its_settings() {
  three_shaders
  vkrefit compile --targets driver . -o before.jsonl
  status 0 vkrefit compile --targets driver .
  equal "$(field .stats)" "$(field .stats before.jsonl)"
  equal "$(wc -l <journal)" 3
  NIR_DEBUG=novalidate status 0 vkrefit compile --targets driver a.comp.spv
  equal "$(field .driver.settings)" NIR_DEBUG=novalidate
  MOCK_VERSION='Mock 2.0' vkrefit compile --targets driver . -o after.jsonl
  equal "$(wc -l <journal)" 7
  truncate -s 20 cache/vkrefit/drivers/*
  status 0 vkrefit compile --targets driver .
  equal "$(wc -l <journal)" 10

  for format in text markdown json html; do
    status 0 vkrefit report before.jsonl after.jsonl --format $format
    has out "the driver has changed, from vendor 0x0, Mock 1.0 to vendor 0x0, Mock 2.0"
  done
  status 0 vkrefit report before.jsonl after.jsonl --format csv
  has err "the driver has changed"
  status 0 vkrefit report before.jsonl before.jsonl
  lacks out "has changed, from"
}

test_the_driver_gets_our_code_only_on_request() {
  three_shaders
  status 0 vkrefit compile --targets driver b.comp.spv -o original.jsonl
  has_line journal "$(hash_of b.comp.spv)"
  rm journal
  status 0 vkrefit compile --targets driver --substitute b.comp.spv -o substituted.jsonl
  lacks journal "$(hash_of b.comp.spv)"
  equal "$(field .substituted substituted.jsonl)" true
  status 0 vkrefit report original.jsonl substituted.jsonl
  has out "the original SPIR-V before, and the optimized SPIR-V after"

  echo 'twice: (fmul a 3.0) => (fadd a (fadd a a))' >twice.rules
  status 0 vkrefit try --no-prove --targets driver twice.rules .
  lacks out "original SPIR-V"
  equal "$(wc -l <journal)" 4
}

test_no_layer_is_loaded() {
  compute a 'x += 1.0'
  VKREFIT=1 VKREFIT_DIR=capture XDG_DATA_DIRS=$build/share VK_LAYER_PATH=$build/tests/layer/layers \
    VK_INSTANCE_LAYERS=VK_LAYER_mock VK_LOADER_LAYERS_ENABLE='*' status 0 vkrefit compile --targets driver a.comp.spv
  has_line journal "$(hash_of a.comp.spv)"
  absent capture
}

test_what_the_device_lacks_is_named() {
  shader a.comp.spv 'layout(binding = 0) buffer B { double x; }; void main() { x *= x; }'
  shader b.comp.spv 'layout(set = 7, binding = 0) buffer B { float x; }; void main() { x *= x; }'
  fragment c.frag.spv a
  status 0 vkrefit compile --targets driver .
  has out "needs shaderFloat64 for the capability Float64"
  has out "needs 8 descriptor sets, and this device has 4"
  has out "needs graphicsPipelineLibrary for a stage without its neighbours"
  absent journal
}

test_an_older_capture_says_what_it_lacks() {
  compute a 'x += 1.0'
  mkdir capture
  cp a.comp.spv "capture/$(hash_of a.comp.spv).spv"
  vkrefit compile --targets none a.comp.spv | jq -c 'del(.source)' >capture/game.jsonl
  status 0 vkrefit compile --targets driver capture
  equal "$(field .status)" ok
  has err "the capture lacks the create infos"
  has out "the capture lacks the create infos"
}

test_damaged_state_is_named() {
  compute a 'x += 1.0'
  vkrefit run -q -d capture --targets none -- "$build/tests/tools/driver-stats" a.comp.spv >/dev/null
  status 0 vkrefit compile --targets driver capture
  equal "$(field .caveat)" null
  local layout
  layout=$(grep -l 'setLayouts.:{' capture/state/*)
  sed -i 's/"descriptorCount":1/"descriptorCount":2/' "$layout"
  status 1 vkrefit compile --targets driver capture
  has err "$layout: the state is damaged"
  rm "$layout"
  status 1 vkrefit compile --targets driver capture
  has err "$layout: No such file"
}

test_a_missing_driver_says_what_to_do() {
  compute a 'x += 1.0'
  VKREFIT_MESA=nowhere status 2 vkrefit compile --targets radv:navi21 a.comp.spv
  has err 'scripts/setup-mesa nowhere'
  status 2 vkrefit compile --targets radv:navi99 a.comp.spv
  has err "unknown chip 'navi99' for radv (choose from pitcairn, "
  status 2 vkrefit disasm --target turnip:660 a.comp.spv
  has err "unknown chip '660' for turnip (choose from a618, "
  VKREFIT_DEVICE=voodoo status 2 vkrefit compile --targets driver a.comp.spv
  has err "no device named 'voodoo'"
  VKREFIT_MESA=nowhere status 0 vkrefit targets
  has out "mock (vendor 0x0, Mock 1.0)"
  has out radv:vangogh
  has out 'scripts/setup-mesa nowhere'
  lacks <(ldd "$vkrefit_path") vulkan
}

run_tests
