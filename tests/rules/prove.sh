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
expect 3 'fsin has no SMT meaning' 'r: (fsin (fneg a)) => (fneg (fsin a))'
expect 3 'too many ways, or in none' "r: (iadd $(printf '(u2u %.0s' {1..30})a$(printf ')%.0s' {1..30}) (u2u@8 b@8)) => 0"
expect 1 '3 rules: 1 proved, 1 unproved, 1 false' $'a: (ineg a) => a\nb: (fsin a) => a\nc: (iadd a 0) => a'
expect 0 '1 rule: 1 proved' $'a: (ineg a) => a\nc: (iadd a 0) => a' --only 'c*'
expect 0 '1 rule: 1 proved' $'a: (ineg a) => a\nc: (iadd a 0) => a' --except a
expect 2 "there is no rule 'd'" 'c: (iadd a 0) => a' --only d

# Each freedom grants just its own assumption.
expect 0 proved 'r: (fsub 0.0 a) => (fneg a)  needs nsz'
expect 1 'a = NaN' 'r: (fmul a 0.0) => 0.0  needs nsz ninf'
expect 1 'gives -0.0' 'r: (fmul a 0.0) => 0.0  needs nnan ninf'
expect 1 'inf' 'r: (flt a@16 inf) => true  needs nnan nsz'
expect 1 'at 16 bits' 'r: (fadd (fadd a b) c) => (fadd a (fadd b c))'
expect 0 proved 'r: (fadd (fadd a b) c) => (fadd a (fadd b c))  needs reassoc'
expect 0 proved 'r: (fdiv a 10.0) => (fmul a 0.1)  needs recip'
expect 1 'over the reals' 'r: (fadd (fmul a b) c) => (ffma a c b)  needs contract'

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

# A replacement may narrow a device's choices and define the undefined, but not the other way round.
expect 0 proved 'r: (fmin a@16 b) => (nmin a b)'
expect 1 NaN 'r: (nmin a b) => (fmin a b)'
expect 0 proved 'r: (ishl a@32 b) => (ishl a (iand b 31))'
expect 1 'the replacement is undefined' 'r: (ishl a@32 (iand b 31)) => (ishl a b)'
expect 0 proved 'r: (iand a 0x7f) => a  where (ult a 0x80)'
expect 1 'a = ' 'r: (iand a 0x7f) => a  where (ult a 0x81)'

# A solver that is missing, slow or broken proves nothing; but samples may still find a counterexample.
mkdir "$folder/bin"
solver_path=$folder/bin
expect 3 'cannot run z3' 'r: (iadd a 0) => a'
stand_in() {
    printf '#!/bin/sh\nread -r _ || exit 0\n%s\n' "$1" >"$folder/bin/z3"
    chmod +x "$folder/bin/z3"
}
stand_in "exec $(command -v sleep) 30"
expect 3 'z3 ran out of time' 'r: (iadd a 0) => a' --timeout 1
stand_in 'echo unknown'
expect 3 'z3 gave up' 'r: (iadd a 0) => a'
expect 1 FALSE 'r: (udiv a@32 3) => (umul_high a 0x55555556)'
stand_in 'echo "(error \"no\")"; echo unsat'
expect 3 '(error "no")' 'r: (iadd a 0) => a'
stand_in 'kill -9 $$'
expect 3 unproved 'r: (iadd a 0) => a'

# The manual lists just the rules with weaker evidence, and their samples hold. scripts/prove-rules does the rest.
listed=$(sed -n '/^### Rules with weaker evidence/,/^## /p' "$root/docs/rules.md" | grep '^|' | grep -o '`[a-z0-9_]*`' |
    tr -d '`' | sort)
diff <(echo "$listed") <(grep -o '{"[a-z0-9_]*"' "$root/compiler/opt/prove/exceptions.c" | tr -d '{"' | sort)
stand_in 'echo unsat'
diff <(echo "$listed") <(PATH=$solver_path "$vkrefit" prove --only "$(paste -sd , <<<"$listed")" |
    sed -n 's/^[^ ]* \([^ ]*\): tested.*/\1/p' | sort)
