#!/usr/bin/env bash
# Runs those of the profile's tests that need mesh shaders, shader objects or a surface.
#   recent.sh TEST-PROGRAM
set -euo pipefail
if [[ ! ${VKREFIT_MESA:-} ]]; then
    echo "Skipped: VKREFIT_MESA must name a folder that scripts/setup-mesa has filled."
    exit 77
fi
exec "$VKREFIT_MESA/with-driver" lavapipe "$1" 'recent_*'
