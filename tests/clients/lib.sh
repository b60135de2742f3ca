# shellcheck shell=bash
# lib.sh: runs the drivers of one protocol against a fresh deployment.
#
# A protocol's `run` defines `connect`, which exports what its drivers need, and `run_NAME` for each
# driver. It then calls `drive`.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

stop_server() {
    kill "$server"
    wait "$server"
    rm -rf "$data"
}

start_server() {
    : "${ROWBOAT:?must name the program}"
    data=$(mktemp -d)
    "$ROWBOAT" dev --clusters "$1" --nodes 1 --data "$data/dev" --port "${PORT:-18900}" \
        >"$data/log" 2>&1 &
    server=$!
    trap stop_server EXIT
    for _ in {1..600}; do
        [[ ! -e $data/dev/nodes.json ]] || return 0
        kill -0 "$server" 2>/dev/null || break
        sleep 0.1
    done
    fail "rowboat did not start: $(cat "$data/log")"
}

# Prints the first node's "grpc" or "http" address.
address_of() {
    sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" "$data/dev/nodes.json" | sed -n 1p
}

run_go() {
    go test -count=1 .
}

# Compiles and runs a class with the libraries that pom.xml names.
run_java_class() {
    rm -rf target # It may hold the libraries of an older pom.xml.
    mvn --quiet --batch-mode dependency:copy-dependencies
    javac -proc:none -cp 'target/dependency/*' -d target "$1.java"
    java -cp 'target:target/dependency/*' "$1"
}

run_node() {
    npm install --silent --ignore-scripts --no-audit --no-fund
    node --test
}

# drive PROTOCOL CLUSTERS DRIVER...: each driver runs in a copy of its folder, under $WORK.
drive() {
    local protocol=$1 clusters=$2 driver
    local sources=$ROOT/tests/clients/$protocol work=${WORK:-$BUILD/clients}/$protocol
    shift 2
    for driver in "$@"; do
        [[ -d $sources/$driver ]] || fail "$protocol has no driver named $driver"
    done
    start_server "$clusters"
    connect
    mkdir -p "$work"
    for driver in "$@"; do
        say "$protocol: $driver"
        cp -r "$sources/$driver" "$work"
        cd "$work/$driver" || exit
        "run_$driver"
    done
}
