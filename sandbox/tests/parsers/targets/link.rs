//! Any link opens or is refused. One that opens gives a link to the same work, unless that is cut off.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kdrill::{Error, Export, Import, Sandbox, Setting, Start};

use super::{Target, fixtures};

pub const TARGET: Target = Target {
    check,
    samples,
    vocabulary: r#"{"command": {"line": {"keys": {"edit": {"file": {"resize": "interrupt" "end_of_file"
        "parent": "inherits": "built_in" "cluster" "scenario" "file" "bare" null true false [0, 4000 2"#,
};

fn samples() -> Vec<String> {
    let imports = (super::import::TARGET.samples)().into_iter().step_by(10);
    let imports = imports.filter_map(|text| Import::read(&[Export::new("paste", text)]).ok());
    let starts =
        imports.map(|it| Setting::Import(Box::new(it)).into()).chain([Start::cluster("bare")]);
    let sessions = starts.filter_map(|start| Sandbox::new(start).ok()).map(|mut sandbox| {
        sandbox.type_in(b"kafka-topics --describe\r");
        sandbox.save()
    });
    let kept = ["json", "link"].map(|extension| fixtures::texts("sessions", extension));
    sessions.chain(kept.concat()).collect()
}

/// Changes to a link seldom pass its checksum, so text that looks like a session is packed first.
fn check(text: &str) {
    let link = if text.starts_with('{') { pack(text) } else { text.to_owned() };
    let Ok(sandbox) = Sandbox::open_link(&link) else { return };
    let Ok(link) = sandbox.link() else { return };
    let reopened = Sandbox::open_link(&link).unwrap();
    assert_eq!(reopened.save(), sandbox.save());
    assert_eq!(reopened.terminal_text(), sandbox.terminal_text());
    let cut = Sandbox::open_link(&link[..link.len() - 1]);
    assert!(matches!(cut, Err(Error::LinkCutOff { .. })));
}

fn pack(session: &str) -> String {
    let data =
        URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(session.as_bytes(), 0));
    format!("1.{}.{data}", data.len())
}
