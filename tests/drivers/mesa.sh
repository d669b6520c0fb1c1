#!/usr/bin/env bash
# mesa.sh VKREFIT BUILD-FOLDER: RADV and Turnip as targets, against what they tell a program that runs on them.
mesa=${VKREFIT_MESA:-}
if [[ ! $mesa ]]; then
  echo "skipped: VKREFIT_MESA is not set"
  exit 77
fi
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
build=$2
export VKREFIT_MESA=$mesa XDG_CACHE_HOME=/proc/self/cwd/cache
export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0:$ASAN_OPTIONS
unset RADV_DEBUG

# figures TARGET LOG: a line for each stage, without the hash that covers what was asked of the driver.
figures() {
  jq -c --arg target "$1" 'select(.stages) | .stages[].targets[$target] |
    (.stats | del(.["Driver pipeline hash"])) // .merged_into // .reason' "$2"
}

test_lone_modules() {
  fragment a.frag.spv 'a * b + sin(a)'
  shader b.vert.spv 'layout(location = 0) in vec4 p; layout(binding = 0) uniform U { mat4 m; };
    void main() { gl_Position = m * p; }'
  shader c.comp.spv 'layout(constant_id = 3) const int n = 1; layout(binding = 0) buffer B { float x[]; };
    void main() { for (int i = 0; i < n; i++) x[i] = sin(x[i]); }'
  local target
  for target in radv:vangogh radv:gfx1201 turnip:a740; do
    status 0 vkrefit compile --targets $target .
    same <(figures $target out) <("$mesa/with-driver" "${target#*:}" "$build/tests/tools/driver-stats" ./*.spv 2>/dev/null |
      jq -c '.stats | del(.["Driver pipeline hash"])')
  done
  equal "$(jq -r '.stages[0].targets[].binning.status // empty' out)" ok

  local size='.stages[0].targets[].stats["Code size"]'
  (($(RADV_DEBUG=nongg vkrefit compile --targets radv:deck b.vert.spv | jq "$size") <
    $(vkrefit compile --targets radv:deck b.vert.spv | jq "$size"))) || fail "RADV_DEBUG has no effect"
  (($(vkrefit compile --targets radv:deck c.comp.spv | jq "$size") <
    $(vkrefit compile --targets radv:deck --spec 3=4 c.comp.spv | jq "$size"))) || fail "--spec has no effect"

  status 0 vkrefit disasm --target radv:navi21 --stats --binary code a.frag.spv
  has out s_endpgm
  has out "; Code size: $(wc -c <code)"
  status 0 vkrefit compile --targets navi21,radv:navi21 . -o log.jsonl
  status 0 vkrefit show log.jsonl a.frag --targets radv:navi21
  has out "From radv, Mesa"
  has out s_endpgm
  lacks out "not the logged code"
  RADV_DEBUG=nongg status 0 vkrefit show log.jsonl b.vert
  has out "This is not the logged code"
}

rays() {
  printf '#version 460\n#extension GL_EXT_ray_tracing : require\n%s\n' "$2" >"$1"
  glslangValidator -V --quiet --target-env vulkan1.2 -o "$1.spv" "$1"
}

test_a_capture_gives_what_the_game_got() {
  local buffer='layout(binding = 1) buffer B { vec4 v[]; };' payload='layout(location = 0) rayPayloadInEXT vec4 p;'
  rays a.rgen "layout(binding = 0) uniform accelerationStructureEXT scene; $buffer ${payload/In/}
    void main() { traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, v[0].xyz, 9, 0); v[gl_LaunchIDEXT.x] = p; }"
  rays a.rmiss "$payload void main() { p = vec4(1); }"
  rays a.rchit "$payload void main() { p = sin(p); }"
  shader a.comp.spv "layout(binding = 2) uniform sampler2D video; $buffer void main() { v[0] = texture(video, v[1].xy); }"
  status 0 vkrefit run -d capture --targets driver,radv:navi21 -- \
    "$mesa/with-driver" navi21 "$build/tests/drivers/ray_game" a.{rgen,rmiss,rchit,comp}.spv
  cat capture/*-finished.jsonl >log
  # The last is the shader object, for which only a pipeline has figures.
  same <(figures driver log | head -n -1) <(figures radv:navi21 log | head -n -1)
  equal "$(figures radv:navi21 log | tail -n 2 | uniq | grep -c Instructions)" 1
  equal "$(figures radv:navi21 log | grep -c Instructions)" 10
  has log "Vulkan gives no statistics for a shader object"

  "$mesa/with-driver" navi21 "$vkrefit_path" compile --targets driver capture >offline
  same <(figures driver offline) <(figures radv:navi21 log)
  status 0 vkrefit compile --targets radv:navi21 a.comp.spv
  lacks log "$(jq '.stages[0].targets[].hash' out)"
  status 0 vkrefit compile --targets turnip:a740 capture
  has out "needs rayTracingPipeline for the capability RayTracingKHR"
}

run_tests
