//! `bc` as scripts use it: expressions, variables and `scale`, in up to 38 digits.

use std::collections::BTreeMap;
use std::fmt;

use crate::tool::{Call, Outcome, Tool, opt};

pub(super) const TOOL: Tool =
    Tool::new("bc", "Calculate with decimals", |call| Box::pin(run(call)))
        .options("l|mathlib q|quiet")
        .lacks("h i interactive s standard w warn v version");

/// The operators, loosest first. One stands before those that it starts with.
const LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"], &["^"]];
const MAX_NESTING: usize = 50;
const TOO_LONG: &str = "numbers of more than 38 digits are not supported";

type Calculated<T = Decimal> = Result<T, String>;

async fn run(call: &Call) -> Outcome {
    let scale = Decimal::whole(if call.has(opt!("l")) { 20 } else { 0 });
    let mut variables = BTreeMap::from([("scale".to_owned(), scale)]);
    let mut lines = call.lines();
    while let Some(line) = lines.next().await {
        for statement in line.split('#').take(1).flat_map(|it| it.split(';')).map(str::trim) {
            if statement == "quit" {
                return Ok(());
            }
            match (Calculator { rest: statement, variables: &mut variables }).statement() {
                Ok(Some(value)) => call.println(value.to_string()).await,
                Ok(None) => {}
                Err(message) => call.warn(message).await,
            }
        }
    }
    Ok(())
}

/// `units` divided by ten to the power of `scale`.
#[derive(Clone, Copy, Default)]
struct Decimal {
    units: i128,
    scale: u32,
}

impl Decimal {
    fn whole(units: i128) -> Self {
        Self { units, scale: 0 }
    }

    /// The same number with `scale` decimals, cut and not rounded.
    fn rescale(self, scale: u32) -> Option<Self> {
        let factor = 10_i128.checked_pow(scale.abs_diff(self.scale))?;
        let units =
            if scale > self.scale { self.units.checked_mul(factor)? } else { self.units / factor };
        Some(Self { units, scale })
    }

    /// The exact product, in as few digits as it takes.
    fn times(self, other: Self) -> Option<Self> {
        let [a, b] = [self, other].map(|mut number| {
            while number.scale > 0 && number.units % 10 == 0 {
                number = Self { units: number.units / 10, scale: number.scale - 1 };
            }
            number
        });
        Some(Self { units: a.units.checked_mul(b.units)?, scale: a.scale + b.scale })
    }

    /// Long division, so that only the result has to fit.
    fn over(self, other: Self, scale: u32) -> Option<Self> {
        let common = self.scale.max(other.scale);
        let (a, b) = (self.rescale(common)?.units, other.rescale(common)?.units);
        let (mut units, mut rest) = (a.checked_div(b)?, a % b);
        for _ in 0..scale {
            rest = rest.checked_mul(10)?;
            (units, rest) = (units.checked_mul(10)?.checked_add(rest / b)?, rest % b);
        }
        Some(Self { units, scale })
    }

    fn apply(self, operator: &str, other: Self, scale: u32) -> Option<Self> {
        let common = self.scale.max(other.scale);
        let aligned = || Some((self.rescale(common)?.units, other.rescale(common)?.units));
        let truth = |test: fn(&i128, &i128) -> bool| {
            aligned().map(|(a, b)| Self::whole(test(&a, &b).into()))
        };
        match operator {
            "+" => aligned()
                .and_then(|(a, b)| a.checked_add(b))
                .map(|units| Self { units, scale: common }),
            "-" => aligned()
                .and_then(|(a, b)| a.checked_sub(b))
                .map(|units| Self { units, scale: common }),
            "*" => self.times(other)?.rescale((self.scale + other.scale).min(common.max(scale))),
            "/" => self.over(other, scale),
            "%" => {
                let taken = self.over(other, scale)?.times(other)?.rescale(scale + other.scale)?;
                self.apply("-", taken, scale)
            }
            "^" => {
                let exponent = i8::try_from(other.rescale(0)?.units).ok()?;
                let count = u32::from(exponent.unsigned_abs());
                let power = (0..count).try_fold(Self::whole(1), |power, _| power.times(self))?;
                match exponent < 0 {
                    true => Self::whole(1).over(power, scale),
                    false => power.rescale((self.scale * count).min(scale.max(self.scale))),
                }
            }
            "<" => truth(i128::lt),
            "<=" => truth(i128::le),
            ">" => truth(i128::gt),
            ">=" => truth(i128::ge),
            "==" => truth(i128::eq),
            "!=" => truth(i128::ne),
            "&&" => truth(|a, b| *a != 0 && *b != 0),
            _ => truth(|a, b| *a != 0 || *b != 0),
        }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = if self.units == 0 { 0 } else { self.scale as usize };
        let digits = format!("{:0decimals$}", self.units.unsigned_abs());
        let (whole, fraction) = digits.split_at(digits.len() - decimals);
        let (sign, point) =
            (if self.units < 0 { "-" } else { "" }, if decimals > 0 { "." } else { "" });
        write!(f, "{sign}{whole}{point}{fraction}")
    }
}

struct Calculator<'a> {
    rest: &'a str,
    variables: &'a mut BTreeMap<String, Decimal>,
}

impl<'a> Calculator<'a> {
    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, accepts: fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(accepts);
        &text[..text.len() - self.rest.len()]
    }

    fn name(&mut self) -> Calculated<&'a str> {
        let name = self.take(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        let call = !name.is_empty() && self.rest.trim_start().starts_with('(');
        if call || ["ibase", "obase", "define", "print"].contains(&name) {
            return Err(format!("‘{name}’ is not supported"));
        }
        Ok(name)
    }

    /// The value to print, if it is not an assignment.
    fn statement(&mut self) -> Calculated<Option<Decimal>> {
        let whole = self.rest;
        let name = self.name()?;
        let assigns = !self.eat("==") && self.eat("=");
        if whole.is_empty() {
            return Ok(None);
        } else if !assigns {
            self.rest = whole;
        }
        let value = self.binary(0, 0)?;
        if !self.rest.trim().is_empty() {
            return Err("syntax error".into());
        } else if assigns {
            self.variables.insert(name.to_owned(), value);
        }
        Ok((!assigns).then_some(value))
    }

    fn binary(&mut self, level: usize, depth: usize) -> Calculated {
        let Some(operators) = LEVELS.get(level) else { return self.operand(depth + 1) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = match operator {
                "^" => self.binary(level, depth + 1)?,
                _ => self.binary(level + 1, depth)?,
            };
            if right.units == 0 && ["/", "%"].contains(&operator) {
                return Err("Divide by zero".into());
            }
            let scale = self.variables["scale"].rescale(0).map_or(0, |it| it.units.clamp(0, 99));
            left = left.apply(operator, right, scale as u32).ok_or(TOO_LONG)?;
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Calculated {
        if depth > MAX_NESTING {
            return Err("the expression is nested too deeply".into());
        } else if self.eat("-") {
            return Ok(Decimal::whole(0)
                .apply("-", self.operand(depth + 1)?, 0)
                .ok_or(TOO_LONG)?);
        } else if self.eat("(") {
            let value = self.binary(0, depth)?;
            return if self.eat(")") { Ok(value) } else { Err("syntax error".into()) };
        }
        let digits = self.take(|c| c.is_ascii_digit() || c == '.');
        if digits.is_empty() {
            let name = Some(self.name()?).filter(|name| !name.is_empty()).ok_or("syntax error")?;
            return Ok(self.variables.get(name).copied().unwrap_or_default());
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let units = format!("0{whole}{fraction}").parse().ok().filter(|_| fraction.len() <= 38);
        Ok(Decimal { units: units.ok_or(TOO_LONG)?, scale: fraction.len() as u32 })
    }
}
