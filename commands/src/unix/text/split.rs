//! `split`.

use std::num::NonZeroU64;

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("split", "Cut a file into files of so many lines", |call| Box::pin(run(call)))
        .usage("[OPTION]... [FILE [PREFIX]]")
        .options("l|lines= d|numeric-suffixes a|suffix-length= additional-suffix=")
        .lacks(
            "b bytes C line-bytes x hex-suffixes e elide-empty-files filter n number t separator u \
         unbuffered verbose version",
        );

async fn run(call: &Call) -> Outcome {
    let size = call.number(opt!("l"), "number of lines")?.map_or(1000, NonZeroU64::get);
    let length = call.number::<u8>(opt!("a"), "suffix length")?.unwrap_or(2);
    let (zero, radix) = if call.has(opt!("d")) { (b'0', 10) } else { (b'a', 26) };
    let names = call.operands_or("-");
    let input = (call.input(names[0]))
        .map_err(|error| format!("cannot open '{}' for reading: {error}", names[0]))?;
    let (mut out, mut count) = (call.stdout(), 0);
    while let Some(line) = input.read_until(b'\n').await {
        if count % size == 0 {
            let (mut number, mut suffix) = (count / size, String::new());
            for _ in 0..length {
                suffix.insert(0, char::from(zero + (number % radix) as u8));
                number /= radix;
            }
            if number > 0 {
                return Err("output file suffixes exhausted".into());
            }
            let ending = call.value(opt!("additional-suffix")).unwrap_or_default();
            let name = format!("{}{suffix}{ending}", names.get(1).unwrap_or(&"x"));
            out = call.create(&name).map_err(|error| format!("{name}: {error}"))?;
        }
        out.write(line).await;
        count += 1;
    }
    Ok(())
}
