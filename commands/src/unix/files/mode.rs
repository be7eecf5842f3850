//! Permission bits as text.

use kdrill_shell::fs::{Kind, Metadata};

/// Such as `drwxr-xr-x`.
pub(super) fn mode_text(metadata: &Metadata) -> String {
    let kind = match metadata.kind {
        Kind::File => '-',
        Kind::Directory => 'd',
        Kind::Device => 'c',
    };
    let shown = |(at, letter): (usize, char)| {
        if metadata.mode & (0o400_u32 >> at) == 0 { '-' } else { letter }
    };
    std::iter::once(kind).chain("rwxrwxrwx".char_indices().map(shown)).collect()
}

/// The mode that `644` or `u+x,go-w` makes of `mode`.
pub(super) fn change_mode(change: &str, mut mode: u32, is_directory: bool) -> Option<u32> {
    if let Ok(bits) = u32::from_str_radix(change, 8) {
        return (bits <= 0o7777).then_some(bits);
    }
    for clause in change.split(',') {
        let (who, actions) = clause.split_at(clause.find(['+', '-', '='])?);
        let whose = |c| "ugoa".find(c).map(|at| [0o700, 0o070, 0o007, 0o777][at]);
        let named = who.chars().try_fold(0, |bits, c| Some(bits | whose(c)?))?;
        // With nobody named, the usual umask holds back writing by others.
        let (cleared, reach) = if named == 0 { (0o777, 0o755) } else { (named, named) };
        let mut adding = true;
        for c in actions.chars() {
            let bits = reach
                & match c {
                    'r' => 0o444,
                    'w' => 0o222,
                    'x' => 0o111,
                    'X' => 0o111 * u32::from(is_directory || mode & 0o111 != 0),
                    '+' | '-' | '=' => {
                        adding = c != '-';
                        mode &= if c == '=' { !cleared } else { !0 };
                        0
                    }
                    _ => return None,
                };
            mode = if adding { mode | bits } else { mode & !bits };
        }
    }
    Some(mode)
}
