//! `expr`.

use kdrill_shell::Count;
use kdrill_shell::regex::{Regex, Syntax};

use crate::tool::{Call, Order, Outcome, Tool};

pub(super) const TOOL: Tool =
    Tool::new("expr", "Evaluate an expression", |call| Box::pin(run(call)))
        .usage("EXPRESSION")
        .order(Order::NoOptions)
        .error_status(2);

/// The operators, loosest first.
const LEVELS: [&[&str]; 6] = [
    &["|"],
    &["&"],
    &["<", "<=", "=", "==", "!=", ">=", ">"],
    &["+", "-"],
    &["*", "/", "%"],
    &[":"],
];
const MAX_NESTING: usize = 50;

async fn run(call: &Call) -> Outcome {
    let mut words = call.required_operands()?;
    let value = binary(&mut words, 0, 0)?;
    if let Some(extra) = words.first() {
        return Err(format!("syntax error: unexpected argument ‘{extra}’").into());
    }
    call.answer(is_true(&value));
    call.println(value).await;
    Ok(())
}

fn is_true(value: &str) -> bool {
    !value.is_empty() && value.parse() != Ok(0)
}

fn binary(words: &mut &[String], level: usize, depth: usize) -> Outcome<String> {
    let Some(operators) = LEVELS.get(level) else { return operand(words, depth + 1) };
    let mut left = binary(words, level + 1, depth)?;
    while let Some(operator) = words.first().filter(|word| operators.contains(&word.as_str())) {
        *words = &words[1..];
        left = apply(operator, left, binary(words, level + 1, depth)?)?;
    }
    Ok(left)
}

fn operand(words: &mut &[String], depth: usize) -> Outcome<String> {
    if depth > MAX_NESTING {
        return Err("the expression is nested too deeply".into());
    }
    let word = words.split_off_first().ok_or("syntax error: missing argument")?;
    let mut next = || operand(words, depth + 1);
    Ok(match word.as_str() {
        "length" => next()?.chars().count().to_string(),
        "match" => apply(":", next()?, next()?)?,
        "index" => {
            let (text, set) = (next()?, next()?);
            text.chars().position(|c| set.contains(c)).map_or(0, |at| at + 1).to_string()
        }
        "substr" => match (next()?, next()?.parse(), next()?.parse()) {
            (text, Ok(Count(from @ 1..)), Ok(Count(count))) => {
                text.chars().skip(from - 1).take(count).collect()
            }
            _ => String::new(),
        },
        "(" => {
            let value = binary(words, 0, depth)?;
            words.split_off_first().filter(|it| *it == ")").ok_or("syntax error: expecting ')'")?;
            value
        }
        _ => word.clone(),
    })
}

fn apply(operator: &str, left: String, right: String) -> Outcome<String> {
    let numbers = left.parse::<i128>().ok().zip(right.parse::<i128>().ok());
    let order = numbers.map_or_else(|| left.cmp(&right), |(a, b)| a.cmp(&b));
    let truth = |holds: bool| u8::from(holds).to_string();
    Ok(match operator {
        "|" | "&" if is_true(&left) && (operator == "|" || is_true(&right)) => left,
        "|" if is_true(&right) => right,
        "|" | "&" => truth(false),
        "<" => truth(order.is_lt()),
        "<=" => truth(order.is_le()),
        "=" | "==" => truth(order.is_eq()),
        "!=" => truth(order.is_ne()),
        ">=" => truth(order.is_ge()),
        ">" => truth(order.is_gt()),
        ":" => {
            let regex = Regex::new(&right, Syntax::Basic)?;
            let found = regex.captures(&left).filter(|found| found.span().start == 0);
            let group = |number| found.as_ref().and_then(|it| it.get(number)).unwrap_or_default();
            match regex.group_names().len() {
                1 => group(0).chars().count().to_string(),
                _ => group(1).to_owned(),
            }
        }
        _ => {
            let (a, b) = numbers.ok_or("non-integer argument")?;
            let result = match operator {
                "+" => a.checked_add(b),
                "-" => a.checked_sub(b),
                "*" => a.checked_mul(b),
                _ if b == 0 => return Err("division by zero".into()),
                "/" => a.checked_div(b),
                _ => a.checked_rem(b),
            };
            result.ok_or("the result is too large")?.to_string()
        }
    })
}
