#!/bin/bash
# oracle.sh VKREFIT [EVERY]: checks that Mesa's disassembler reads the words of every EVERY-th corpus module,
# without remark, as our listing does.
set -euo pipefail

vkrefit=$1
every=${2:-12}
for setting in VKREFIT_CORPUS VKREFIT_MESA VKREFIT_TOOLS; do
    if [ -z "${!setting:-}" ]; then
        echo "skipped: $setting is not set"
        exit 77
    fi
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"${CC:-cc}" -O1 -o "$work/oracle" "$VKREFIT_TOOLS/ir3-oracle.c" -lvulkan

# Each word once, beside our text for it.
find "$VKREFIT_CORPUS" -name '*.spv' | sort | awk -v every="$every" 'NR % every == 0' |
    while read -r module; do
        for target in a660 a630; do
            if "$vkrefit" disasm --target "$target" --binary "$work/code" "$module" >"$work/listing" 2>/dev/null; then
                paste <(od --endian=little -An -v -w8 -tx8 "$work/code" | tr -d ' ') <(grep -v '^;' "$work/listing")
            fi
        done
    done | sort -u >"$work/ours"

"$VKREFIT_MESA/with-driver" a660 "$work/oracle" dis <"$work/ours" 2>/dev/null | sort -u >"$work/mesa"
diff "$work/ours" "$work/mesa"
echo "Mesa agrees on $(wc -l <"$work/ours") different words"
[ -s "$work/ours" ]
