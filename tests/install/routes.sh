#!/usr/bin/env bash
# Builds and runs an example by each way of installing. The routes that take a git URL test the last commit.
# Arguments choose among the routes.
source "$(dirname "$0")/common.sh"
url=file://$root
commit=$(git -C "$root" rev-parse HEAD)

make_install() {
    local places=(PREFIX="$scratch/prefix" DESTDIR="$scratch/stage")
    make --silent -C "$root" install "${places[@]}"
    [[ ! -e prefix ]] || fail 'make install wrote outside DESTDIR'
    cp -RP "stage/$scratch/prefix" prefix
    check_prefix "$scratch/prefix"
    make --silent -C "$root" uninstall "${places[@]}"
    [[ -z $(find stage ! -type d) ]] || fail 'make uninstall left files'
}

fetch_content() {
    cmake_project fetch "include(FetchContent)
FetchContent_Declare(seqlattice GIT_REPOSITORY $url GIT_TAG $commit)
FetchContent_MakeAvailable(seqlattice)" seqlattice::seqlattice
}

# cargo_project NAME OPTION...: the options tell `cargo add` where the crate is.
cargo_project() {
    cargo new --quiet --vcs none "$1"
    cp "$root/examples/rust/respell.rs" "$1/src/main.rs"
    cargo add --quiet --manifest-path "$1/Cargo.toml" seqlattice "${@:2}"
    expect '1. ralf' cargo run --quiet --manifest-path "$1/Cargo.toml" --target-dir cargo
}

crate() {
    cargo package --quiet --manifest-path "$root/Cargo.toml" --allow-dirty --no-verify --target-dir cargo
    tar --extract --file "cargo/package/seqlattice-$version.crate"
    cargo_project packaged --path "seqlattice-$version"
    cargo_project cloned --git "$url" --rev "$commit"
}

maven() {
    mvn --batch-mode --quiet --file "$root/java" install -DskipTests
    mkdir -p maven/src/main/java
    cp "$root/examples/java/JniExample.java" maven/src/main/java
    sed "s/@VERSION@/$version/" "$root/tests/install/pom.xml" >maven/pom.xml
    expect 'entropy of the path = 1.2' mvn --batch-mode --quiet --file maven compile exec:java
}

for route in ${@:-make_install fetch_content crate maven}; do
    $route
    echo "Passed: $route"
done
