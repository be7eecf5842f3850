//! `touch`.

use kdrill_shell::Time;

use crate::tool::dates::parse_date;
use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("touch", "Create files or set their times", |call| Box::pin(run(call)))
        .options("c|no-create d|date= r|reference= m")
        .lacks("a f h no-dereference t time version");

async fn run(call: &Call) -> Outcome {
    let files = call.files();
    let reference = call.value(opt!("r")).map(|name| {
        files.metadata(name).map_err(|e| format!("failed to get attributes of '{name}': {e}"))
    });
    let base = reference.transpose()?.map_or(call.now(), |metadata| metadata.modified);
    let millis = parse_date(call.value(opt!("d")).unwrap_or("now"), base)?.to_millis();
    let time = Time(millis.try_into().map_err(|_| "times before 1970 are not supported")?);
    for name in call.required_operands()? {
        let present = match files.metadata(name) {
            Ok(_) => Ok(()),
            Err(_) if call.has(opt!("c")) => continue,
            Err(_) => files.write(name, ""),
        };
        let touched = present.and_then(|()| files.set_modified(name, time));
        call.check(format!("cannot touch '{name}'"), touched).await;
    }
    Ok(())
}
