# Sourced by the programs that run on what scripts/setup-programs has unpacked. With PRETEND=vangogh they run on
# RADV with no GPU, which compiles but draws nothing.
# shellcheck shell=bash

# shellcheck disable=SC2034 # for those who source this
here=$(dirname "$(realpath "$0")")
output=$(realpath -m "$1")
mkdir -p "$output"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

system=$(realpath "${VKREFIT_PROGRAMS:?}")/usr
libraries=$system/lib/x86_64-linux-gnu
loader=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$libraries/pulseaudio")
driver=lvp
if [[ ${PRETEND:-} ]]; then
    driver=radeon
    loader+=(--preload "$libraries/libamdgpu_noop_drm_shim.so")
fi

# play PROGRAM ARGUMENT...
play() {
    env -u VK_ICD_FILENAMES VK_DRIVER_FILES="$system/share/vulkan/icd.d/${driver}_icd.json" AMDGPU_GPU_ID="${PRETEND:-}" \
        VK_LAYER_PATH="$system/share/vulkan/explicit_layer.d" NODEVICE_SELECT=1 MESA_SHADER_CACHE_DISABLE=true \
        xvfb-run -a -s '-screen 0 640x480x24 -noreset' timeout -s KILL 400 "${loader[@]}" "$@" >"$output/log" 2>&1 || {
        tail "$output/log" >&2
        exit 1
    }
}
