//! The archives that `cargo xtask dist` leaves in `target/dist/`: the site, and the native binary.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::notices;
use crate::run::{Run, command, root, step};
use crate::setup::www;

const RELEASE: &str = concat!("kdrill-", env!("CARGO_PKG_VERSION"));

pub(crate) fn site() -> Result<()> {
    pack("site", &www().join("dist"), &notices::of_site()?)
}

pub(crate) fn binary() -> Result<()> {
    pack(&format!("{ARCH}-{OS}"), &release_binary()?, &notices::of_binary()?)
}

/// Builds the native binary, and gives its path.
pub(crate) fn release_binary() -> Result<PathBuf> {
    step("Compiling the native binary");
    command("cargo")
        .args(["build", "--release", "--package=kdrill", "--target-dir=target"])
        .run()?;
    Ok(root().join(format!("target/release/kdrill{EXE_SUFFIX}")))
}

/// The archive holds one folder of its own name, so that unpacking it scatters nothing.
fn pack(kind: &str, contents: &Path, notices: &str) -> Result<()> {
    let (name, folder) = (format!("{RELEASE}-{kind}"), root().join("target/dist"));
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{name}.tar.gz"));
    let compressed = flate2::write::GzEncoder::new(fs::File::create(&path)?, Default::default());
    let (mut archive, top) = (tar::Builder::new(compressed), Path::new(&name));
    archive.mode(tar::HeaderMode::Deterministic);
    match contents.file_name() {
        Some(file) if contents.is_file() => {
            archive.append_path_with_name(contents, top.join(file))?
        }
        _ => archive.append_dir_all(top, contents)?,
    }
    archive.append_path_with_name(root().join("LICENSE"), top.join("LICENSE"))?;
    let mut header = tar::Header::new_gnu();
    header
        .set_metadata_in_mode(&root().join("LICENSE").metadata()?, tar::HeaderMode::Deterministic);
    header.set_size(notices.len() as u64);
    archive.append_data(&mut header, top.join("THIRD-PARTY.txt"), notices.as_bytes())?;
    archive.into_inner()?.finish()?;
    step(&format!("Packed {}", path.display()));
    Ok(())
}
