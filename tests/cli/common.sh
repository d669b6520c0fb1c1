# shellcheck shell=bash
# What the tests of the command share. A test script takes the command's path, defines functions named test_*,
# and calls run_tests. Each function runs in an empty folder of its own.
set -euo pipefail

vkrefit_path=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset "${!VKREFIT_M@}" VKREFIT_DIR VKREFIT_DISABLE VKREFIT_RULES VKREFIT_TARGETS

# A sanitizer's usual status, 1, would pass for that of a bad input.
export ASAN_OPTIONS=exitcode=99:${ASAN_OPTIONS:-} UBSAN_OPTIONS=exitcode=99:${UBSAN_OPTIONS:-}

vkrefit() { "$vkrefit_path" "$@"; }

fail() {
  echo "FAILED at line ${BASH_LINENO[-4]}: $*" >&2
  exit 1
}

# status N COMMAND...: runs the command with its output in the files `out` and `err`.
status() {
  local wanted=$1 got=0
  shift
  "$@" >out 2>err || got=$?
  ((got == wanted)) || fail "status $got, not $wanted, from: $*"$'\n'"$(cat err)"
}

has() { grep -qF -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -c 6000 "$1")"; }
has_line() { grep -qxF -- "$2" "$1" || fail "no line '$2' in $1:"$'\n'"$(head -c 6000 "$1")"; }
lacks() { ! grep -qF -- "$2" "$1" || fail "'$2' is in $1:"$'\n'"$(head -c 6000 "$1")"; }
equal() { [[ $1 == "$2" ]] || fail "'$1' is not '$2'"; }
same() {
  cat "$1" >"$scratch/same"
  [[ -s $scratch/same ]] || fail "$1 is empty"
  cmp -- "$scratch/same" "$2" || fail "$1 and $2 differ"
}
absent() { [[ ! -e $1 ]] || fail "$1 exists"; }

# shader FILE.STAGE.spv SOURCE [GLSLANG OPTIONS]
shader() {
  local stage=${1%.spv}
  mkdir -p "$(dirname "$1")"
  printf '#version 450\n%s\n' "$2" >"$stage"
  glslangValidator -V --quiet "${@:3}" -o "$1" "$stage"
  rm "$stage"
}

# fragment FILE.frag.spv EXPRESSION [GLSLANG OPTIONS]: a shader that writes the expression of the vec4s a and b.
fragment() {
  shader "$1" "layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 color;
void main()
{
    color = $2;
}" "${@:3}"
}

# record HASH NAME TARGET STATISTICS: a log line for one fragment shader. NAME and STATISTICS are JSON.
record() {
  printf '{"format": 1, "pipeline": "%s", "kind": "graphics", "name": %s, "stages": [{"stage": "fragment", ' "$1" "$2"
  printf '"module": "%s", "status": "optimized", "targets": {"%s": {"status": "ok", "stats": {%s}}}}]}\n' "$1" "$3" "$4"
}

empty_archive() { printf '\x81FOSSILIZEDB\0\0\0\6'; }

# A capture folder as the layer would leave it, with the record still pending.
make_capture() {
  fragment a.frag.spv 'a * b + a' -g
  vkrefit compile a.frag.spv >direct.jsonl
  mkdir capture
  cp a.frag.spv "capture/$(jq -r '.stages[0]["module"]' direct.jsonl).spv"
  jq -c '{format, event: "name", pipeline, name: "water"}, (del(.source) | .stages[0] |= {stage, "module": .["module"], status: "pending"})' \
    direct.jsonl >capture/game.jsonl
}

run_tests() {
  local name
  for name in $(compgen -A function test_); do
    echo "$name"
    mkdir "$scratch/$name"
    cd "$scratch/$name"
    "$name"
  done
}
