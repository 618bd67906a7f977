//! The shared library exports the pinned list of symbols, and the header declares each of them.

#![cfg(target_os = "linux")]

mod common;

use std::fs;
use std::process::Command;

use common::programs::{ROOT, shared_library};

#[test]
fn the_exported_symbols_are_the_pinned_ones() {
    let mut nm = Command::new("nm");
    let listing = nm.args(["--dynamic", "--defined-only", "--portability"]).arg(shared_library()).output().unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let names = listing.lines().filter_map(|line| line.split(' ').next());
    let mut exported: Vec<&str> = names.filter(|name| !name.starts_with("Java_org_seqlattice_")).collect();
    exported.sort_unstable();
    let pinned = include_str!("fixtures/exports.inc").lines().filter_map(|line| line.split(['(', ')']).nth(1));
    assert_eq!(exported, pinned.collect::<Vec<_>>());

    let header = fs::read_to_string(format!("{ROOT}/include/seqlattice.h")).unwrap();
    for name in exported {
        assert!(header.contains(&format!("{name}(")), "the header lacks {name}");
    }
}
