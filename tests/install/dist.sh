#!/usr/bin/env bash
# Tests what `make dist` wrote, on an x86-64 host. Needs Zig, qemu-user, aarch64's C library and musl-gcc.
source "$(dirname "$0")/common.sh"
source "$root/packaging/platforms"
dist=$root/target/dist
export QEMU_LD_PREFIX=${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}
(cd "$dist" && sha256sum --quiet --check SHA256SUMS)

for platform in "${!targets[@]}"; do
    tree=$scratch/seqlattice-$version-$platform
    library=$tree/lib/libseqlattice.so
    tar --extract --file "$dist/${tree##*/}.tar.gz"
    unzip -p "$dist/seqlattice-$version.jar" "org/seqlattice/natives/$platform/libseqlattice.so" | cmp - "$library"

    bytes=$(wc -c <"$library")
    ((bytes < 3000000)) || fail "$platform: the library has $bytes bytes"
    glibc=$(readelf --version-info "$library" | { grep -o 'GLIBC_[0-9.]*' || true; } | sort -V | tail -1)
    [[ $(printf '%s\n' "$glibc" GLIBC_2.17 | sort -V | tail -1) == GLIBC_2.17 ]] || fail "$platform needs $glibc"
    readelf --wide --dyn-syms "$library" | awk '$1 ~ /^[0-9]+:/ && $7 != "UND" && $8 !~ /^Java_org_seqlattice_/ { print "EXPORT(" $8 ")" }' |
        LC_ALL=C sort | diff - "$root/tests/fixtures/exports.inc" || fail "$platform exports other symbols"

    compiler=(cargo-zigbuild zig cc -- -target "${targets[$platform]/-unknown/}") runner=env
    [[ $platform != *musl* ]] || compiler=(musl-gcc)
    [[ $platform != *aarch64 ]] || runner=qemu-aarch64
    "${compiler[@]}" -I"$tree/include" match.c "$library" -o match
    LD_LIBRARY_PATH=$tree/lib expect_match "$runner" ./match
    echo "Passed: $platform, $bytes bytes, ${glibc:-musl}"
done

check_prefix "$scratch/seqlattice-$version-linux-x86_64"
javac -encoding UTF-8 -cp "$dist/seqlattice-$version.jar" -d . "$root/examples/java/JniExample.java"
expect 'entropy of the path = 1.2' java -cp "$dist/seqlattice-$version.jar:." JniExample
echo 'Passed: pkg-config, CMake and Java'

# The host's compiler cannot link C programs to this library, and the tests of memory would only be slow.
cd "$root"
numerical=$(grep --files-without-match -E 'programs::|global_allocator' tests/*.rs | sed 's|tests/\(.*\)\.rs|--test \1|')
CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64 \
    cargo-zigbuild test --quiet --target "${targets[linux-aarch64]}" --lib $numerical
echo 'Passed: the numerical tests on aarch64'
