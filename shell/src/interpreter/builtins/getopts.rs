//! `getopts`.

use super::{Interpreter, Run, Unwind};
use crate::Status;
use crate::interpreter::variables::Value;

pub(super) async fn getopts(shell: &mut Interpreter, args: &[String]) -> Run {
    let [known, name, given @ ..] = args else {
        return Err(Unwind::Usage("usage: getopts optstring name [arg ...]".to_owned()));
    };
    let words = if given.is_empty() { shell.session.args.clone() } else { given.into() };
    let index = shell.session.text_of("OPTIND").and_then(|text| text.parse::<u32>().ok());
    let mut index = index.unwrap_or(1).clamp(1, u32::MAX / 2) as usize;
    let word = words.get(index - 1).map_or("", String::as_str);
    let offset = shell.session.option_offset.max(1);
    let unread = word.get(offset..).filter(|_| word.starts_with('-') && word != "--");
    shell.session.variables.remove("OPTARG");
    let Some(letter) = unread.and_then(|it| it.chars().next()) else {
        shell.set("OPTIND", &(index + usize::from(word == "--")).to_string())?;
        shell.set(name, "?")?;
        return Ok(Status::FAILURE);
    };
    let rest = &word[offset + letter.len_utf8()..];
    let takes_value =
        known.split_once(letter).filter(|_| letter != ':').map(|it| it.1.starts_with(':'));
    let ends_word = rest.is_empty() || takes_value == Some(true);
    index += usize::from(ends_word);
    let found = match (takes_value, words.get(index - 1)) {
        (None, _) => Err(('?', "illegal option")),
        (Some(false), _) => Ok(None),
        (Some(true), _) if !rest.is_empty() => Ok(Some(rest.to_owned())),
        (Some(true), None) => Err((':', "option requires an argument")),
        (Some(true), Some(next)) => {
            index += 1;
            Ok(Some(next.clone()))
        }
    };
    let (result, value) = match found {
        Ok(value) => (letter, value),
        Err((result, _)) if known.starts_with(':') => (result, Some(letter.to_string())),
        Err((_, problem)) => {
            shell.eprint(format!("{}: {problem} -- {letter}\n", shell.session.name)).await;
            ('?', None)
        }
    };
    shell.set("OPTIND", &index.to_string())?;
    shell.session.option_offset = if ends_word { 0 } else { word.len() - rest.len() };
    shell.session.variables.put("OPTARG", value.map(Value::of).unwrap_or_default());
    shell.set(name, &result.to_string())?;
    Ok(Status::SUCCESS)
}
