//! The committed header is the generated one.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_committed_header_is_current() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/seqlattice.h"));
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("include/seqlattice.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&committed, generated).unwrap();
    }
    assert!(fs::read_to_string(committed).unwrap() == generated, "include/seqlattice.h is stale; run `make header`");
}
