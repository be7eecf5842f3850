//! `awk`, with the parts of gawk that scripts lean on.

mod ast;
mod builtins;
mod compile;
mod lex;
mod machine;
mod operands;
mod parse;
mod parse_expr;
mod scale;
mod state;
mod streams;
mod value;

use self::ast::{Program, Special};
use self::builtins::Random;
use self::lex::SyntaxError;
use self::machine::{Ending, Machine};
use self::operands::Operands;
use self::scale::Growth;
use self::state::State;
use self::streams::Streams;
use self::value::{Key, Value};
use crate::tool::{Call, Order, Outcome, Tool, check_program, opt};

pub(super) const TOOL: Tool = Tool::new("awk", "Scan and process text", |call| Box::pin(run(call)))
    .usage("[OPTION]... PROGRAM [FILE | NAME=VALUE]...")
    .options("F|field-separator= v|assign= f|file=")
    .order(Order::OptionsFirst)
    .error_status(2)
    .lacks(
        "b characters-as-bytes c traditional C copyright d dump-variables D debug e source E \
         exec g gen-pot h i include I trace l load L lint M bignum N use-lc-numeric n \
         non-decimal-data o pretty-print O optimize p profile P posix r re-interval s \
         no-optimize S sandbox t lint-old V version",
    );

async fn run(call: &Call) -> Outcome {
    let mut operands = call.operands();
    let mut source = String::new();
    for name in call.values(opt!("f")) {
        source += &(call.read_text(name).await? + "\n");
    }
    if !call.has(opt!("f")) {
        source += operands.split_off_first().ok_or_else(|| call.misuse("missing program"))?;
    }
    check_program(&source)?;
    let program = match parse::parse(&source) {
        Ok(program) => program,
        Err(error) => {
            call.warn(explain(&source, &error)).await;
            call.answer(false);
            return Ok(());
        }
    };
    let code = compile::compile(&program)?;
    let mut machine = prepare(call, &program, operands)?;
    let outcome = async {
        let reads = !(program.rules.is_empty() && program.end.is_empty());
        let mut ending = machine.run(&code, code.begin).await?;
        while reads && ending == Ending::Next && machine.getline(None, None).await? > 0.0 {
            ending = machine.run(&code, code.rules).await?;
        }
        machine.run(&code, code.end).await.map(drop)
    }
    .await;
    machine.streams.close_all().await;
    outcome
}

fn prepare<'a>(call: &'a Call, program: &'a Program, words: &[String]) -> Outcome<Machine<'a>> {
    let mut state = State::new(program.globals.len());
    let environment =
        call.env().iter().map(|(name, value)| (Key::new(name[..].into()), Value::input(value)));
    state.array(Special::Environ.var()).replace(environment.collect());
    let arguments = [call.name()].into_iter().chain(words.iter().map(String::as_str));
    state
        .array(Special::Argv.var())
        .replace((0..).map(Key::Whole).zip(arguments.map(Value::input)).collect());
    state.set(Special::Argc, Value::count(words.len() + 1));
    let operands = Operands::new(&program.globals);
    for (option, value) in call.options() {
        match option {
            it if it == opt!("F") => state.set(Special::Fs, Value::text(&lex::unescape(value))),
            it if it == opt!("v") && !operands.assign(&mut state, value)? => {
                return Err(format!("`{value}' argument to `-v' not in `var=value' form").into());
            }
            _ => {}
        }
    }
    let (streams, random) = (Streams::default(), Random::new(1.0));
    Ok(Machine {
        call,
        state,
        streams,
        random,
        operands,
        stack: Vec::new(),
        growth: Growth::default(),
    })
}

/// The faulty line with a mark under the trouble, as gawk shows it.
fn explain(source: &str, SyntaxError { at, message }: &SyntaxError) -> String {
    let before = source[..*at].rsplit('\n').next().unwrap_or_default();
    let after = source[*at..].lines().next().unwrap_or_default();
    let place = format!("cmd. line:{}:", source[..*at].matches('\n').count() + 1);
    let indent = " ".repeat(before.chars().count());
    format!("{place} {before}{after}\nawk: {place} {indent}^ {message}")
}
