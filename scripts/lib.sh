# shellcheck shell=bash
# lib.sh: installing and building, for the other scripts. Everything made goes under build/.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$ROOT/build
VENV=$BUILD/venv
JOBS=$(nproc)

MINIMUM_RAFT_VERSION=0.22.1
MINIMUM_GO_VERSION=1.23
# With Criterion, because scripts/test takes over a build that any other script has configured.
BUILD_PACKAGES=(
    autoconf automake g++ gcc make pkg-config protobuf-c-compiler protobuf-compiler
    libbsd-dev libcriterion-dev libcurl4-openssl-dev libinih-dev libjansson-dev libmicrohttpd-dev
    libnghttp2-dev libprotobuf-c-dev libprotobuf-dev libre2-dev libsqlite3-dev libssl-dev libuv1-dev
    libxxhash-dev zlib1g-dev
)

say() {
    printf '==> %s\n' "$*" >&2
}

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || fail "installing packages needs root, or sudo"
        sudo "$@"
    fi
}

apt_update() {
    as_root apt-get update -qq
}

apt_install() {
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o Dpkg::Use-Pty=0 "$@" >/dev/null
}

# Prints nothing if the package is not installed.
installed_version() {
    dpkg-query -W -f '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null |
        sed -n 's/^installed //p' | head -n 1 || true
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    command -v apt-get >/dev/null ||
        fail "this script needs Debian 12 or 13; elsewhere, use autoreconf, configure and make"
    local package missing=()
    for package in "$@"; do
        [[ -n $(installed_version "$package") ]] || missing+=("$package")
    done
    if ((${#missing[@]} > 0)); then
        say "Installing with apt: ${missing[*]}"
        apt_update
        apt_install "${missing[@]}"
    fi
}

# Prints the address from which apt gets a Debian suite, or nothing.
mirror_of() {
    # shellcheck disable=SC2016 # The field is apt's to expand.
    apt-get indextargets --format '$(REPO_URI)' "Codename: $1" 'Identifier: Packages' | sed -n 1p
}

enable_backports() {
    [[ -z $(mirror_of bookworm-backports) ]] || return 0
    local mirror list=/etc/apt/sources.list.d/bookworm-backports.list
    mirror=$(mirror_of bookworm)
    [[ -n $mirror ]] || fail "apt has no source for bookworm, so none for its backports"
    say "Adding $list; apt takes from it only what is asked for by name"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror" \
        "bookworm-backports main" | as_root tee "$list" >/dev/null
    apt_update
}

# Installs packages from Debian 12's backports, or from Debian 13 itself.
install_recent() {
    apt_update
    if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
        enable_backports
        say "Installing with apt, from bookworm-backports: $*"
        apt_install "${@/%//bookworm-backports}"
    else
        say "Installing with apt: $*"
        apt_install "$@"
    fi
}

# Debian 12's own libraft loses acknowledged writes. Its backport and Debian 13's do not.
install_raft() {
    if dpkg --compare-versions "$(installed_version libraft-dev)" ge "$MINIMUM_RAFT_VERSION~"; then
        return
    fi
    install_recent libraft-dev libraft0
}

has_recent_go() {
    local version
    version=$(go env GOVERSION 2>/dev/null) &&
        dpkg --compare-versions "${version#go}" ge "$MINIMUM_GO_VERSION"
}

# Leaves a recent enough Go first on the PATH.
install_go() {
    has_recent_go || PATH=/usr/lib/go/bin:$PATH
    if ! has_recent_go; then
        install_packages ca-certificates
        install_recent golang-go golang-src
        hash -r
    fi
}

# Runs a verb of `go` in tests/chaos. Without optimisation, the client compiles in half the time.
chaos_go() {
    CGO_ENABLED=0 go -C "$ROOT/tests/chaos" "$1" -gcflags='all=-N -l -dwarf=false' "${@:2}"
}

install_build_packages() {
    install_packages "${BUILD_PACKAGES[@]}"
    install_raft
}

# Fills $VENV with the official Python clients, pytest and the Python linters.
install_python_packages() {
    # The Tablestore SDK asks for an older protobuf than Google's client does, but works with both.
    local wanted tablestore=tablestore==6.4.8
    mapfile -t wanted < <(grep -hv '^#' "$ROOT"/{scripts,tests/clients/python}/requirements.txt)
    install_packages python3-venv
    if [[ $(cat "$VENV/installed" 2>/dev/null) != "${wanted[*]} $tablestore" ]]; then
        say "Installing with pip, into build/venv: ${wanted[*]} $tablestore"
        python3 -m venv "$VENV"
        "$VENV/bin/pip" install --quiet --disable-pip-version-check "${wanted[@]}"
        "$VENV/bin/pip" install --quiet --disable-pip-version-check --no-deps "$tablestore"
        echo "${wanted[*]} $tablestore" >"$VENV/installed"
    fi
}

# Configures build/NAME with the remaining arguments, unless it is already configured with them.
configure_build() {
    local directory=$BUILD/$1
    shift
    [[ -x $ROOT/configure ]] || (cd "$ROOT" && autoreconf --install 2>&1 | sed '/: installing /d')
    mkdir -p "$directory"
    if [[ $(cat "$directory/options" 2>/dev/null) != "$*" ]]; then
        (cd "$directory" && ../../configure --quiet "$@")
        echo "$*" >"$directory/options"
    fi
}

# Runs make in build/NAME with the remaining arguments.
make_in() {
    make --silent --no-print-directory --jobs="$JOBS" -C "$BUILD/$1" "${@:2}"
}

# Warnings stop a build only in CI: a newer compiler's must not stop a user.
configure_release() {
    configure_build release ${CI:+--enable-werror} CFLAGS='-O2 -g' CXXFLAGS='-O2 -g'
}
