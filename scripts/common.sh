# Sourced by the scripts here: finding the checkout, installing packages and building.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034 # for those who source this
build_packages=(build-essential cmake python3 libvulkan-dev libxxhash-dev libyajl-dev zlib1g-dev)

# install_packages NAME...: installs those that are missing on Debian and Ubuntu; elsewhere, lists them all.
# A name that ends in "?" is one that only some tests need, and that not every release has.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This needs what Debian calls: ${*%\?}" >&2
        return
    fi
    local name missing=() offered=() as_root=()
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "${name%\?}" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    echo "Installing the missing packages: ${missing[*]%\?}" >&2
    if ((EUID)); then
        as_root=(sudo)
        command -v sudo >/dev/null || {
            echo "There is no sudo here. As root, run: apt-get install ${missing[*]%\?}" >&2
            return 1
        }
    fi
    "${as_root[@]}" apt-get -qq update >&2
    for name in "${missing[@]}"; do
        if [[ $name != *\? ]] || apt-get --simulate install "${name%\?}" &>/dev/null; then
            offered+=("${name%\?}")
        else
            echo "This release has no ${name%\?}; the tests that need it will skip." >&2
        fi
    done
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${offered[@]}" >&2
}

# Prints DEBIAN_MIRROR, or else the mirror from which apt takes this Debian release.
debian_mirror() {
    local mirror=${DEBIAN_MIRROR:-} ID='' VERSION_CODENAME=''
    # shellcheck disable=SC1091,SC2016 # the file is the system's, and the fields are apt's
    if [[ ! $mirror ]] && source /etc/os-release && [[ $ID == debian ]]; then
        mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME" | sed -n 1p)
    fi
    if [[ ! $mirror ]]; then
        echo "apt has no Debian mirror here. Set DEBIAN_MIRROR to the address of one, which ends in /debian." >&2
        return 1
    fi
    echo "${mirror%/}"
}

# private_apt STATE SUITE ARCHITECTURE: fills the array `apt` with an apt-get that sees only that part of Debian.
# It keeps its state in the folder STATE, and leaves the system's alone.
private_apt() {
    local mirror
    mirror=$(debian_mirror)
    rm -rf "$1"
    mkdir -p "$1"/{partial,lists/partial,empty}
    echo "deb [arch=$3 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >"$1/sources.list"
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$1/apt.conf"
    apt=(apt-get -qq -c "$1/apt.conf" -o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts="$1/empty"
        -o Dir::State::Lists="$1/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$1"
        -o Debug::NoLocking=1 -o Acquire::Retries=3
        -o APT::Architecture="$3" -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none)
    "${apt[@]}" update --error-on=any
}

# unpack_debian FOLDER SUITE ARCHITECTURE APT-ARGUMENT...: makes FOLDER of the packages that apt-get downloads.
unpack_debian() {
    local state=$1.apt package apt
    private_apt "$state" "$2" "$3"
    (cd "$state" && "${apt[@]}" -o Dir::Cache::archives="$state" "${@:4}")
    for package in "$state"/*.deb; do
        dpkg-deb -x "$package" "$state/root"
    done
    mv "$state/root" "$1"
    rm -rf "$state"
}

# build FOLDER [CMAKE-OPTION...]
build() {
    echo "Building in $1" >&2
    cmake -S "$root" -B "$1" --no-warn-unused-cli -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "${@:2}" >/dev/null
    cmake --build "$1" --parallel "$(nproc)" >&2
}
