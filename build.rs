//! Generates the C header into `OUT_DIR`. `make header` copies it to `include/`, and a test compares the two.

use std::env;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for input in ["src/ffi", "src/chain/topology.rs"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let mut config = cbindgen::Config::from_file("src/ffi/cbindgen.toml")?;
    config.header = Some(std::fs::read_to_string("src/ffi/conventions.h")?.trim_end().into());
    cbindgen::Builder::new()
        .with_config(config)
        .with_src("src/ffi/mod.rs")
        .with_src("src/chain/topology.rs")
        .generate()?
        .write_to_file(PathBuf::from(env::var("OUT_DIR")?).join("seqlattice.h"));
    Ok(())
}
