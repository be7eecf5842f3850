//! Lists the files of `fixtures/clusters` and `fixtures/scenarios`, so that adding one takes no Rust.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    let out = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    for kind in ["clusters", "scenarios"] {
        let folder = fixtures.join(kind);
        println!("cargo::rerun-if-changed={}", folder.display());
        let mut rows = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".toml") {
                rows.push(format!("({name:?}, include_str!({:?}))", entry.path()));
            }
        }
        rows.sort();
        fs::write(Path::new(&out).join(format!("{kind}.rs")), format!("&[{}]", rows.join(",")))?;
    }
    Ok(())
}
