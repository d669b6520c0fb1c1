#!/usr/bin/env bash
# The project's includes follow the layout, and the check notices one that does not.
set -euo pipefail
check=$(dirname "$0")/../scripts/check-includes
"$check"

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
mkdir -p "$tree"/{compiler/{ir,amd,adreno},drivers,layer,tool/{base,page}}
touch "$tree"/compiler/{ir/ir.h,amd/amd.h,program.h} "$tree"/tool/page/html.h

refuses() {
    echo "#include $2" >"$tree/$1"
    if "$check" "$tree" 2>/dev/null; then
        echo "$1 was allowed to include $2" >&2
        exit 1
    fi
    rm "$tree/$1"
}

"$check" "$tree"
refuses compiler/ir/a.c '"amd/amd.h"'
refuses compiler/adreno/a.c '"../amd/amd.h"'
refuses compiler/amd/a.c '"program.h"'
refuses drivers/a.c '"page/html.h"'
refuses layer/a.c '<ir/ir.h>'
refuses tool/page/a.h '"ir/ir.h"'
refuses tool/base/a.c '"page/html.h"'
