//! Compiles the C++ driver that the `calls` target shares with the tests.

fn main() {
    println!("cargo::rerun-if-changed=../tests");
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").define("FUZZING", None).include("../include");
    build.file("../tests/c/any_calls.cpp").compile("any_calls");
}
