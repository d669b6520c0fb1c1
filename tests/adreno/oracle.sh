#!/bin/bash
# oracle.sh VKREFIT IR3_ORACLE [EVERY]: checks every EVERY-th corpus module against Mesa. Its disassembler must
# read our words, without remark, as our listing does. Its assembler, which only the oracle in VKREFIT_TOOLS
# reaches, must count a compute shader's listing as we do.
set -euo pipefail

vkrefit=$1
disassembler=$2
every=${3:-32}
targets=(a630 a660 a740 a750)
for setting in VKREFIT_CORPUS VKREFIT_MESA; do
    if [ -z "${!setting:-}" ]; then
        echo "skipped: $setting is not set"
        exit 77
    fi
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [ -n "${VKREFIT_TOOLS:-}" ]; then
    "${CC:-cc}" -O1 -o "$work/assembler" "$VKREFIT_TOOLS/ir3-oracle.c" -lvulkan
else
    echo "statistics skipped: VKREFIT_TOOLS is not set"
fi

on_turnip() {
    "$VKREFIT_MESA/with-driver" "$@" 2>/dev/null
}

statistic() {
    sed -n "s/^; $1: //p" "$work/listing"
}

# compare_statistics MODULE TARGET. Mesa's compiler counts a swz as two instructions, but its assembler as one.
compare_statistics() {
    local swaps mesa part
    swaps=$(awk '/shps/ { skip = 1 } !skip && /swz/ { count++ } /shpe/ { skip = 0 } END { print count + 0 }' "$work/listing")
    # The assembler does not read the disassembler's hup0. What it cannot read gives no counts.
    mesa=" $(sed -e '/^;/d' -e 's/hup0/up0/' -e '/end$/q' "$work/listing" | on_turnip "$2" "$work/assembler" asm |
        sed -n 's/^;//p' | tr '\n' ,)" || true
    for part in "$(($(statistic 'Instruction Count') - swaps)) instr" "$(statistic 'NOPs Count') nops" \
        "$(statistic 'MOV Count') mov" "$(statistic 'COV Count') cov" "$(statistic 'Code size') dwords" \
        "$(statistic 'cat0 instructions') cat0" "$(statistic 'cat3 instructions') cat3" \
        "$(statistic 'Instructions with SS sync bit') (ss)" "$(statistic 'Instructions with SY sync bit') (sy)"; do
        if [[ $mesa != *" $part,"* ]]; then
            echo "$1 on $2: we count $part, and Mesa$mesa" >&2
            return 1
        fi
    done
}

# check_target TARGET OFFSET. Each chip starts at another module.
check_target() {
    local target=$1 module counted=0
    while read -r module; do
        "$vkrefit" disasm --target "$target" --stats --binary "$work/code" "$module" >"$work/listing" 2>/dev/null || continue
        paste <(od --endian=little -An -v -w8 -tx8 "$work/code" | tr -d ' ') <(grep -v '^;' "$work/listing")
        # Mesa keeps its counts in 16 bits.
        if [[ $module == *.comp.spv && -e $work/assembler ]] && [ "$(statistic 'Code size')" -lt 30000 ]; then
            compare_statistics "$module" "$target"
            counted=$((counted + 1))
        fi
    done < <(find "$VKREFIT_CORPUS" -name '*.spv' | sort | awk -v every="$every" -v offset="$2" 'NR % every == offset % every') >"$work/words"

    sort -u "$work/words" >"$work/ours"
    on_turnip "$target" "$disassembler" dis <"$work/ours" | sort -u >"$work/mesa"
    diff "$work/ours" "$work/mesa"
    echo "$target: Mesa agrees on $(wc -l <"$work/ours") different words, and on the statistics of $counted modules"
    [ -s "$work/ours" ]
}

for index in "${!targets[@]}"; do
    check_target "${targets[index]}" "$((index * 7))"
done
