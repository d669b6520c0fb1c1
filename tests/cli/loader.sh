#!/bin/bash
# `vkrefit run` gets the layer beside it from the Vulkan loader: the system's, and the one in VKREFIT_MESA.
# The second argument is the loaded_layers program; any further one is a command that runs it on another loader.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
probe=$(realpath "$2")
prefix=${vkrefit_path%/bin/*}
unset "${!VK_ADD@}" VK_IMPLICIT_LAYER_PATH VK_LAYER_PATH VK_INSTANCE_LAYERS XDG_DATA_HOME XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME
"$probe" >/dev/null 2>&1 || { echo "skipped: there is no Vulkan driver"; exit 77; }

module=$scratch/a.comp.spv
shader "$module" 'void main() { int unread = 1; } // so that there is something to improve'
loaders=(env "${@:3}")
[[ -z ${VKREFIT_MESA:-} ]] || loaders+=("$VKREFIT_MESA/with-driver lavapipe")

# copy_layer DATA_FOLDER: a second installation, with a library of its own.
copy_layer() {
  mkdir -p "$1"/vulkan/{implicit,explicit}_layer.d
  cp "$(jq -r .layer.library_path "$prefix"/share/vulkan/implicit_layer.d/*.json)" "$1/libVkLayer_copy.so"
  jq --arg path "$PWD/$1/libVkLayer_copy.so" '.layer.library_path = $path' "$prefix"/share/vulkan/implicit_layer.d/*.json |
    tee "$1/vulkan/implicit_layer.d/copy.json" |
    jq 'del(.layer.enable_environment, .layer.disable_environment)' >"$1/vulkan/explicit_layer.d/copy.json"
}

# add_other_layer DATA_FOLDER: an implicit layer of another name, as the user may have.
add_other_layer() {
  mkdir -p "$1/vulkan/implicit_layer.d"
  jq '.layer |= (.name = "VK_LAYER_TEST_other" | .library_path = "libVkLayer_MESA_overlay.so" | del(.enable_environment))' \
    "$prefix"/share/vulkan/implicit_layer.d/*.json >"$1/vulkan/implicit_layer.d/other.json"
}

# expect_ours [VARIABLE=VALUE...]: the layer beside the command loads, with the others that load without it.
expect_ours() {
  local loader
  for loader in "${loaders[@]}"; do
    # shellcheck disable=SC2086 # a loader is a command with its arguments
    env HOME="$PWD" "$@" $loader "$probe" 2>/dev/null | sed '/libVkLayer_\(copy\|refit\)/d' >others
    # shellcheck disable=SC2086
    status 0 env HOME="$PWD" VK_LOADER_DEBUG=warn "$@" "$vkrefit_path" run -- $loader "$probe" "$module"
    has_line out "$(jq -r .layer.library_path "$prefix"/share/vulkan/implicit_layer.d/*.json)"
    equal "$(sed '/libVkLayer_refit/d' out)" "$(cat others)"
    lacks err duplicate
    has err "1 pipeline"
  done
}

test_alone() { expect_ours; }

test_a_copy_in_the_home_folder() {
  copy_layer .local/share
  add_other_layer .local/share
  expect_ours
  expect_ours VK_INSTANCE_LAYERS=VK_LAYER_REFIT_recompiler
}

test_copies_before_and_after_all_else() {
  copy_layer .config
  copy_layer last
  expect_ours "XDG_DATA_DIRS=/usr/share:$PWD/last"
  expect_ours "XDG_DATA_DIRS=$prefix/share:/usr/share:$PWD/last"
}

test_the_users_own_search_path() {
  expect_ours VK_IMPLICIT_LAYER_PATH=
  add_other_layer mine
  expect_ours "VK_IMPLICIT_LAYER_PATH=$PWD/mine/vulkan/implicit_layer.d"
  copy_layer mine
  expect_ours "VK_IMPLICIT_LAYER_PATH=$PWD/mine/vulkan/implicit_layer.d"
  expect_ours "VK_ADD_IMPLICIT_LAYER_PATH=$PWD/mine/vulkan/implicit_layer.d"
}

test_an_installed_layer_is_not_found_twice() { expect_ours "XDG_DATA_DIRS=/usr/share:$prefix/share/"; }

test_the_layer_chooses_the_folder() {
  HOME=$PWD status 0 vkrefit run -- env A=1 "$probe" "$module"
  has err "$(pwd -P)/.local/state/vkrefit/loaded_layers: 1 pipeline"
  has err "captured on "
  echo 'refit_recompiler.dir = chosen' >vk_layer_settings.txt
  for mode in log substitute; do HOME=$PWD status 0 vkrefit run --mode $mode -- "$probe" "$module"; done
  has err "$(pwd -P)/chosen: 1 pipeline"
  status 0 vkrefit report chosen
  has out "Shown: run 2 of 2 (loaded_layers, "
  has out "1 substituted"
}

run_tests
