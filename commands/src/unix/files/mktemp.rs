//! `mktemp`.

use kdrill_shell::fs::join;

use crate::tool::{Call, Outcome, Tool, opt, opts};

pub(super) const TOOL: Tool =
    Tool::new("mktemp", "Create a file with a new name", |call| Box::pin(run(call)))
        .usage("[OPTION]... [TEMPLATE]")
        .options("d|directory u|dry-run q|quiet p= tmpdir? t suffix=")
        .lacks("version");

const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const ATTEMPTS: usize = 100;

async fn run(call: &Call) -> Outcome {
    let [template] = call.operands_or("tmp.XXXXXXXXXX")[..] else {
        return Err(call.misuse("too many templates"));
    };
    let (head, tail) = template.split_at(template.rfind('X').map_or(0, |last| last + 1));
    let mut stem = head.trim_end_matches('X').to_owned();
    let blanks = head.len() - stem.len();
    if blanks < 3 {
        return Err(format!("too few X's in template ‘{template}’").into());
    }
    if call.operands().is_empty() || call.last_of(&opts!["p", "tmpdir", "t"]).is_some() {
        let usual = call.env().get("TMPDIR").map(String::as_str);
        let choices = [call.value(opt!("p")), call.value(opt!("tmpdir")), usual];
        stem =
            join(choices.into_iter().flatten().find(|it| !it.is_empty()).unwrap_or("/tmp"), &stem);
    }
    let files = call.files();
    let letter = |_| char::from(LETTERS[(call.random() % LETTERS.len() as u64) as usize]);
    let suffix = call.value(opt!("suffix")).unwrap_or_default();
    let path = (0..ATTEMPTS)
        .map(|_| format!("{stem}{}{tail}{suffix}", (0..blanks).map(letter).collect::<String>()))
        .find(|path| files.metadata(path).is_err())
        .ok_or("found no free name")?;
    let (kind, made) = match (call.has(opt!("u")), call.has(opt!("d"))) {
        (true, _) => ("", Ok(())),
        (_, true) => ("directory", files.create_dir(&path).and(files.set_mode(&path, 0o700))),
        _ => ("file", files.write(&path, "").and(files.set_mode(&path, 0o600))),
    };
    match made {
        Ok(()) => call.println(path).await,
        Err(_) if call.has(opt!("q")) => call.answer(false),
        Err(error) => Err(format!("failed to create {kind} via template ‘{template}’: {error}"))?,
    }
    Ok(())
}
