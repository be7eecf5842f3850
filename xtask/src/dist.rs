//! `cargo xtask dist` and `serve`: the static site.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

use crate::pack;
use crate::run::{Run, command, root, step};
use crate::setup::{WASM_TARGET, npm_tool, wasm_cargo, wasm_target_dir, www};
use crate::split::{LateFile, Trial, split};

/// The crates that run in the browser, each as `kdrill-NAME`.
const MODULES: [&str; 2] = ["window", "worker"];
const BUNDLE: [&str; 3] = ["--bundle", "--format=esm", "--log-level=warning"];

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
    fs::create_dir_all(dist.join("assets/parts"))?;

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

    step("Cutting the worker into parts");
    node_script("prebuild")?.run()?;
    let (whole, memory) = (generated.join("worker_bg.wasm"), generated.join("worker.memory"));
    let worker = split(&fs::read(whole)?, &fs::read(memory)?, &late_files()?, run_trial)?;
    fs::write(dist.join("assets/worker.wasm"), worker.first)?;
    fs::write(generated.join("parts.tsv"), worker.map)?;
    let mut addresses = Vec::new();
    for (name, wasm) in worker.later {
        fs::write(dist.join(format!("assets/parts/{name}.wasm")), wasm)?;
        // The query keeps a browser from taking another release's part out of its cache.
        addresses.push(format!("parts/{name}.wasm?{}", worker.build));
    }

    step("Bundling scripts and styles");
    npm_tool("esbuild")?
        .args(["glue/start.ts", "glue/window.ts", "glue/worker.ts", "glue/article.ts"])
        // Scripts that load on demand stand alone: a shared chunk would cost the prompt a round trip.
        .args(["glue/editor.ts", "--external:./editor.js", "--external:./window.js"])
        .args(["styles/app.css", "styles/article.css", "styles/icon.svg", "--loader:.svg=copy"])
        .args(["--minify", "--outdir=dist/assets", "--entry-names=[name]"])
        .arg(format!("--define:PARTS={}", serde_json::to_string(&addresses)?))
        .args(BUNDLE)
        .run()?;

    step("Writing the pages");
    node_script("site")?.run()?;
    step(&format!("The site is in {}", dist.display()));
    Ok(())
}

fn run_trial(Trial { wasm, marks: (address, count) }: Trial) -> Result<Vec<u8>> {
    fs::write(www().join("build/trial.wasm"), wasm)?;
    node_script("trial")?.args([address.to_string(), count.to_string()]).run()?;
    Ok(fs::read(www().join("build/trial.marks"))?)
}

/// Bundles a script of the glue, and gives the command that runs it.
fn node_script(name: &str) -> Result<Command> {
    npm_tool("esbuild")?
        .arg(format!("glue/{name}.ts"))
        .args(["--platform=node", "--packages=external", "--outdir=build"])
        .args(BUNDLE)
        .run()?;
    let mut node = command("node");
    node.arg(format!("build/{name}.js")).current_dir(www());
    Ok(node)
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

/// Built-in text that a visit downloads only with the code that reads it. Every reader must be listed.
fn late_files() -> Result<Vec<LateFile>> {
    const RUNBOOK: &str = "kdrill::runbook::script::write";
    const TICKET: &str = "kdrill::rehearse::ticket::script::write";
    let scripts: [(_, &[_]); 6] = [
        ("commands/src/unix/jq/prelude.jq", &["kdrill_commands::unix::jq::compile::compile"]),
        ("fixtures/scenarios/helpers.sh", &["kdrill::drill::script::complete"]),
        ("sandbox/src/rehearse/ticket/helpers.sh", &[TICKET]),
        ("sandbox/src/rehearse/ticket/steps.sh", &[TICKET]),
        ("sandbox/src/runbook/helpers.sh", &[RUNBOOK, TICKET]),
        ("sandbox/src/runbook/node_helpers.sh", &[RUNBOOK]),
    ];
    let mut files = Vec::from(scripts.map(|(path, readers)| (root().join(path), readers)));
    for entry in fs::read_dir(root().join("fixtures/scenarios"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "toml") {
            files.push((path, &["kdrill::scenario::read_built_in"]));
        }
    }
    files
        .into_iter()
        .map(|(path, readers)| Ok(LateFile { readers, bytes: fs::read(path)? }))
        .collect()
}
