//! Gets what the page needs beyond Rust and Node: the wasm target, npm packages and a Chromium.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::run::{Run, command, root, step};

pub(crate) const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// conda-forge has no build of the wasm target for the project's oldest Rust.
const CONDA_RUST: &str = "1.96.0";

/// A `cargo` that can build for the browser, with a target folder of its own.
pub(crate) fn wasm_cargo() -> Result<Command> {
    let mut cargo = command("cargo");
    if let Some(bin) = wasm_toolchain()? {
        cargo.env("PATH", env::join_paths([bin].into_iter().chain(search_path()))?);
    }
    cargo.env("CARGO_TARGET_DIR", wasm_target_dir());
    Ok(cargo)
}

pub(crate) fn wasm_target_dir() -> PathBuf {
    root().join("target/wasm")
}

/// The folder of another toolchain's programs, if the usual one cannot build for the browser.
fn wasm_toolchain() -> Result<Option<PathBuf>> {
    let has_target = |sysroot: &Path| sysroot.join("lib/rustlib").join(WASM_TARGET).exists();
    if has_target(command("rustc").args(["--print", "sysroot"]).read()?.as_ref()) {
        return Ok(None);
    }
    let prefix = root().join("target/wasm-toolchain");
    if !has_target(&prefix) {
        step("Installing Rust's wasm target");
        // micromamba comes first: where rustup cannot reach its server, it hangs.
        let Some(micromamba) = find_program("micromamba") else {
            command("rustup").args(["target", "add", WASM_TARGET]).run()?;
            return Ok(None);
        };
        command(micromamba)
            .args(["create", "--yes", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args([format!("rust={CONDA_RUST}"), format!("rust-std-{WASM_TARGET}={CONDA_RUST}")])
            .run()?;
    }
    Ok(Some(prefix.join("bin")))
}

pub(crate) fn www() -> PathBuf {
    root().join("www")
}

/// A program from the page's npm packages, started in `www/`.
pub(crate) fn npm_tool(name: &str) -> Result<Command> {
    let locked = fs::read(www().join("package-lock.json"))?;
    let installed = www().join("node_modules/.installed-lock.json");
    if !fs::read(&installed).is_ok_and(|lock| lock == locked) {
        step("Installing npm packages");
        command("npm").arg("ci").current_dir(www()).run()?;
        fs::write(installed, locked)?;
    }
    let mut tool = Command::new(www().join("node_modules/.bin").join(name));
    tool.current_dir(www());
    Ok(tool)
}

/// Playwright, with a Chromium to drive: `$CHROMIUM`, the system's, or its own download.
pub(crate) fn playwright() -> Result<Command> {
    let mut playwright = npm_tool("playwright")?;
    if env::var_os("CHROMIUM").is_none()
        && let Some(chromium) = chromium()?
    {
        playwright.env("CHROMIUM", chromium);
    }
    Ok(playwright)
}

fn chromium() -> Result<Option<PathBuf>> {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    if let Some(found) = names.into_iter().find_map(find_program) {
        return Ok(Some(found));
    }
    step("Installing Chromium");
    // A container lacks the libraries that Playwright's own download needs; apt brings them.
    if Path::new("/etc/debian_version").exists() && command("id").arg("-u").read()? == "0" {
        command("apt-get").arg("update").run()?;
        command("apt-get")
            .args(["install", "--yes", "--no-install-recommends", "chromium", "fonts-dejavu-core"])
            .env("DEBIAN_FRONTEND", "noninteractive")
            .run()?;
        return find_program("chromium").context("apt installed no `chromium`").map(Some);
    }
    npm_tool("playwright")?.args(["install", "chromium"]).run()?;
    Ok(None)
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn find_program(name: &str) -> Option<PathBuf> {
    search_path().into_iter().map(|dir| dir.join(name)).find(|path| path.is_file())
}
