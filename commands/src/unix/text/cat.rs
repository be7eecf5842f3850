//! `cat`.

use crate::tool::{Call, Name, Outcome, Tool, opts};

pub(super) const TOOL: Tool = Tool::new("cat", "Print files", |call| Box::pin(run(call)))
    .options(
        "n|number b|number-nonblank s|squeeze-blank A|show-all E|show-ends T|show-tabs \
     v|show-nonprinting e t u",
    )
    .lacks("version");

async fn run(call: &Call) -> Outcome {
    let mut marker = Marker { call, number: 0, newlines: 1 };
    for name in call.operands_or("-") {
        let Some(input) = call.check(name, call.input(name)).await else { continue };
        while let Some(bytes) = input.read().await {
            call.print(if call.options().next().is_some() { marker.mark(&bytes) } else { bytes })
                .await;
        }
    }
    Ok(())
}

struct Marker<'a> {
    call: &'a Call,
    number: u64,
    /// How many newlines have just passed; the start counts as one.
    newlines: u64,
}

impl Marker<'_> {
    fn mark(&mut self, bytes: &[u8]) -> Vec<u8> {
        let given = |names: &[Name]| self.call.last_of(names).is_some();
        let (ends, tabs) = (given(&opts!["A", "E", "e"]), given(&opts!["A", "T", "t"]));
        let (controls, squeeze) = (given(&opts!["A", "v", "e", "t"]), given(&opts!["s"]));
        let (numbers, skip_blank) = (given(&opts!["n", "b"]), given(&opts!["b"]));
        let mut out = Vec::new();
        for &byte in bytes {
            let newline = byte == b'\n';
            if squeeze && newline && self.newlines > 1 {
                continue;
            }
            if numbers && self.newlines > 0 && !(newline && skip_blank) {
                self.number += 1;
                out.extend(format!("{:6}\t", self.number).bytes());
            }
            self.newlines = if newline { self.newlines + 1 } else { 0 };
            match byte {
                b'\n' if ends => out.extend(b"$\n"),
                b'\t' if tabs => out.extend(b"^I"),
                b'\n' | b'\t' => out.push(byte),
                _ if controls => out.extend(visible(byte).bytes()),
                _ => out.push(byte),
            }
        }
        out
    }
}

fn visible(byte: u8) -> String {
    match byte {
        128.. => format!("M-{}", visible(byte - 128)),
        ..32 | 127 => format!("^{}", char::from(byte ^ 0x40)),
        _ => char::from(byte).into(),
    }
}
