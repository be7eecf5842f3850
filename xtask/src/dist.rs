//! `cargo xtask dist` and `serve`: the static site.

use std::fs;
use std::process::Stdio;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

use crate::pack;
use crate::run::{Run, command, step};
use crate::setup::{WASM_TARGET, npm_tool, wasm_cargo, wasm_target_dir, www};
use crate::split::split;

/// The crates that run in the browser, each as `kdrill-NAME`.
const MODULES: [&str; 2] = ["window", "worker"];

#[derive(clap::Args, Default)]
pub(crate) struct Build {
    /// Skip optimisation and archives: quick to build, large and slow to run
    #[arg(long)]
    dev: bool,
}

/// The arguments that make cargo work on the browser's crates.
pub(crate) fn wasm_selection() -> impl Iterator<Item = String> {
    let packages = MODULES.map(|name| format!("--package=kdrill-{name}"));
    packages.into_iter().chain([format!("--target={WASM_TARGET}")])
}

pub(crate) fn build(options: &Build) -> Result<()> {
    let profile = if options.dev { "wasm-dev" } else { "wasm" };
    let mut cargo = wasm_cargo()?;
    step("Compiling to WebAssembly");
    cargo.args(["build", "--profile", profile]).args(wasm_selection()).run()?;

    let (generated, dist) = (www().join("build"), www().join("dist"));
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    fs::create_dir_all(dist.join("assets"))?;

    step("Generating bindings");
    let compiled = wasm_target_dir().join(WASM_TARGET).join(profile);
    for name in MODULES {
        Bindgen::new()
            .input_path(compiled.join(format!("kdrill_{name}.wasm")))
            .out_name(name)
            .web(true)?
            .typescript(true)
            .omit_default_module_path(true)
            .remove_name_section(name != "worker")
            .remove_producers_section(true)
            .generate(&generated)?;
    }
    fs::copy(generated.join("window_bg.wasm"), dist.join("assets/window.wasm"))?;
    let worker = split(&fs::read(generated.join("worker_bg.wasm"))?)?;
    fs::write(dist.join("assets/worker.wasm"), worker.core)?;
    fs::write(dist.join("assets/tools.wasm"), worker.tools)?;

    step("Bundling scripts and styles");
    let bundle = ["--bundle", "--format=esm", "--log-level=warning"];
    npm_tool("esbuild")?
        .args(["glue/start.ts", "glue/window.ts", "glue/worker.ts", "glue/article.ts"])
        // Scripts that load on demand stand alone: a shared chunk would cost the prompt a round trip.
        .args(["glue/editor.ts", "--external:./editor.js", "--external:./window.js"])
        .args(["styles/app.css", "styles/article.css", "styles/icon.svg", "--loader:.svg=copy"])
        .args(["--minify", "--outdir=dist/assets", "--entry-names=[name]"])
        .args(bundle)
        .run()?;

    step("Writing the pages");
    npm_tool("esbuild")?
        .args(["glue/site.ts", "--platform=node", "--packages=external", "--outdir=build"])
        .args(bundle)
        .run()?;
    command("node").arg("build/site.js").current_dir(www()).run()?;
    step(&format!("The site is in {}", dist.display()));
    Ok(())
}

pub(crate) fn ship(options: &Build) -> Result<()> {
    build(options)?;
    if !options.dev {
        pack::site()?;
        pack::binary()?;
    }
    Ok(())
}

pub(crate) fn serve(options: &Build, port: u16) -> Result<()> {
    build(options)?;
    let mut server = npm_tool("esbuild")?
        .args(["--servedir=dist", &format!("--serve=127.0.0.1:{port}"), "--log-level=warning"])
        .stdin(Stdio::piped())
        .spawn()?;
    // esbuild serves until its input closes, so it ends with this process and no sooner.
    let _input = server.stdin.take();
    step(&format!("Open http://127.0.0.1:{port}/ (Ctrl-C stops the server)"));
    bail!("the server stopped ({}); if the port is taken, pass --port", server.wait()?)
}
