#!/usr/bin/env bash
# Tests `vkrefit prove`: prove.sh VKREFIT
# shellcheck disable=SC2016 # the backticks are the manual's
set -euo pipefail
vkrefit=$1
root=$(dirname "$0")/../..
if ! command -v z3 >/dev/null; then
    echo "z3 is not installed"
    exit 77
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# expect STATUS TEXT RULES [OPTION...]: the command must end so, and say that.
expect() {
    local status=0 output
    printf '%s\n' "$3" >"$folder/my.rules"
    output=$(PATH=${solver_path:-$PATH} "$vkrefit" prove "${@:4}" "$folder/my.rules" 2>&1) || status=$?
    if [[ $status != "$1" || $output != *"$2"* ]]; then
        printf 'For %s\nexpected status %s and "%s", but got %s:\n%s\n' "$3" "$1" "$2" "$status" "$output"
        exit 1
    fi
}

expect 0 'my.rules:1: r: proved' 'r: (fsub a b) => (fadd a (fneg b))'
expect 1 'a = +0.0: the pattern gives +0.0, but the replacement gives -0.0' 'r: (fsub 0.0 a) => (fneg a)'
expect 2 "my.rules:2:5: unknown operation 'fsup'" $'# comment\nr: (fsup a b) => a'
expect 0 'samples agree; z3 cannot decide fsin' 'r: (fsin (fneg a@16)) => (fneg (fsin a))'
expect 1 'r: never applicable: its condition can never hold' 'r: (iadd a b) => 0  where (ult a 0)'
expect 3 'too many ways' "r: (iadd $(printf '(u2u %.0s' {1..30})a$(printf ')%.0s' {1..30}) (u2u@8 b@8)) => 0"
expect 1 '3 rules: 1 proved, 1 tested, 1 false' $'a: (ineg a) => a\nb: (fcos (fneg a@16)) => (fcos a)\nc: (iadd a 0) => a'
expect 0 '1 rule: 1 proved' $'a: (ineg a) => a\nc: (iadd a 0) => a' --only 'c*'
expect 0 '1 rule: 1 proved' $'a: (ineg a) => a\nc: (iadd a 0) => a' --except a
expect 2 "there is no rule 'd'" 'c: (iadd a 0) => a' --only d

# Each rule of verdicts.rules gets the verdict that its name starts with.
verdicts=$("$vkrefit" prove "$root/tests/rules/verdicts.rules" || true)
diff <(sed -n 's/^\([a-z]*\)\(_[a-z_]*\):.*/\1\2 \1/p' "$root/tests/rules/verdicts.rules") \
    <(sed -n 's/.*\.rules:[0-9]*: \([a-z_]*\): \([A-Za-z]*\).*/\1 \L\2/p' <<<"$verdicts")

# What is said beside a verdict.
expect 1 'a = NaN: the pattern gives NaN, but the replacement gives +0.0; it may lack `needs nnan`' \
    'r: (fmul a 0.0) => 0.0  needs nsz ninf'
expect 1 'the bits of a NaN from fneg are not known' 'r: (float_bits (fneg a)) => (ixor (float_bits a) $int_min)'
expect 1 'over the reals' 'r: (fadd (fmul a b) c) => (fadd (fmul a c) b)  needs reassoc'
expect 0 'it changes a special value' 'r: (fmul a@16 (fadd b c)) => (fadd (fmul a b) (fmul a c))  needs reassoc'
expect 0 'it relies on denormals' 'r: (ieq (ishl (float_bits a@16) 1) 0) => (feq a 0.0)'

# Every size and every claimed mode counts.
expect 1 'at 64 bits' 'r: (ushr (ushr a 31) 7) => 0'
expect 0 proved 'r: (fmul a@16 1.0) => a  also rtz'
expect 1 'with denormals flushed' 'r: (fmul a 1.0) => a  also ftz'
expect 1 'rounding toward zero' 'r: (fadd a@16 inf) => (fadd a (fadd 65504.0 65504.0))  also rtz'

# The shortcut through symmetry proves no more than is true.
expect 0 proved 'r: (fmul (fneg a@64) b) => (fneg (fmul b a))  also ftz'
expect 1 FALSE 'r: (fmul (fneg a) (fneg b)) => (fneg (fmul a b))'
expect 1 FALSE 'r: (fdiv (fneg a) b) => (fneg (fdiv b a))'
expect 1 '0.0, but' 'r: (fadd (fneg a) (fneg b)) => (fneg (fadd a b))'
expect 1 FALSE 'r: (fadd (fneg a) b) => (fneg (fadd a b))  needs nsz'

# A solver that is missing or broken proves nothing. What is too hard for it is tested.
mkdir "$folder/bin"
solver_path=$folder/bin
expect 3 'install the package z3' 'r: (iadd a 0) => a'
stand_in() {
    printf '#!/bin/sh\nread -r _ || exit 0\n%s\n' "$1" >"$folder/bin/z3"
    chmod +x "$folder/bin/z3"
}
stand_in "exec $(command -v sleep) 30"
expect 0 'samples agree; z3 ran out of time' 'r: (iadd a 0) => a' --timeout 1
stand_in 'echo unknown'
expect 0 'r: tested' 'r: (udiv a@32 3) => (ushr (umul_high a 0xaaaaaaab) 1)'
expect 1 FALSE 'r: (udiv a@32 3) => (bcsel (ieq a 0x12345679) 0 (ushr (umul_high a 0xaaaaaaab) 1))'
expect 3 'no sample meets its assumptions' 'r: (iadd a@32 0) => a  where (ieq (imul a 77773) 0x12345679)'
stand_in 'echo sat'
expect 3 "counterexample does not compute" 'r: (iadd a 0) => a'
stand_in 'echo "(error \"no\")"; echo unsat'
expect 3 '(error "no")' 'r: (iadd a 0) => a'
stand_in 'kill -9 $$'
expect 3 unproved 'r: (iadd a 0) => a'

# The manual lists just the built-in rules that are only tested. scripts/prove-rules tests them.
diff <(sed -n '/^### Built-in rules that are tested/,/^## /p' "$root/docs/rules.md" | grep '^|' | grep -o '`[a-z0-9_]*`' |
    tr -d '`' | sort) <(grep -o '{"[a-z0-9_]*"' "$root/compiler/opt/prove/exceptions.c" | tr -d '{"' | sort)
