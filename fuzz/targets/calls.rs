//! Sequences of C API calls.

#![no_main]

extern crate seqlattice;

unsafe extern "C" {
    fn make_any_calls(bytes: *const u8, length: usize);
}

libfuzzer_sys::fuzz_target!(
    // The calls save files.
    init: std::env::set_current_dir(tempfile::tempdir().unwrap().keep()).unwrap(),
    |bytes: &[u8]| unsafe { make_any_calls(bytes.as_ptr(), bytes.len()) }
);
