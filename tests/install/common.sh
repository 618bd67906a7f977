# Shared by the tests of installation, which work in a scratch folder outside the checkout.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
version=$(make --silent --no-print-directory --directory "$root" version)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$root/examples/c/match.c" .

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect WORDS COMMAND...
expect() {
    local printed
    printed=$("${@:2}" 2>&1) && [[ $printed == *"$1"* ]] || fail "expected \"$1\" from ${*:2}, got: $printed"
}

# expect_match COMMAND...: the command is a working build of match.c.
expect_match() {
    expect $'kuehn\tkühn' "$@" "$root"/examples/data/surnames/{train.tsv,candidates.txt,queries.txt}
}

# cmake_project NAME COMMANDS TARGET OPTION...: builds and runs match.c, linked to the target that the commands provide.
cmake_project() {
    mkdir "$1"
    cat >"$1/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.16)
project(user C)
$2
add_executable(match ../match.c)
target_link_libraries(match $3 m)
END
    { cmake -S "$1" -B "$1/build" "${@:4}" && cmake --build "$1/build"; } >"$1/log" 2>&1 || fail "$1: $(<"$1/log")"
    expect_match "$1/build/match"
}

# check_prefix FOLDER: pkg-config and CMake find both libraries in an installed tree.
check_prefix() {
    local -x PKG_CONFIG_PATH=$1/lib/pkgconfig
    expect "$version" pkg-config --modversion seqlattice
    cc match.c $(pkg-config --cflags --libs seqlattice) -lm -o shared
    expect '[libseqlattice.so.0]' readelf --dynamic shared
    LD_LIBRARY_PATH=$1/lib expect_match ./shared
    cc match.c $(pkg-config --static --cflags --libs seqlattice | sed 's/-lseqlattice/-l:libseqlattice.a/') -o static
    expect_match ./static
    for target in seqlattice static; do
        cmake_project "find-$target" "find_package(seqlattice $version REQUIRED)" "seqlattice::$target" "-DCMAKE_PREFIX_PATH=$1"
    done
}
