//! Kafka's ids as Java reads them, which is more leniently than they are written.

use kdrill_sim::Uuid;

use super::Exception;

const ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/// `Uuid.fromString`
pub(crate) fn parse_uuid(text: &str) -> Result<Uuid, Exception> {
    let refuse = |message: String| Err(Exception::illegal_argument(message));
    if text.chars().count() > 24 {
        let prefix: String = text.chars().take(24).collect();
        return refuse(format!("Input string with prefix `{prefix}` is too long to be decoded as a base64 UUID"));
    } else if text.len() == 1 {
        return refuse("Input byte[] should at least have 2 bytes for base64 bytes".into());
    }
    let digits = text.trim_end_matches('=');
    let mut sextets = Vec::new();
    for digit in digits.chars() {
        match ALPHABET.find(digit) {
            Some(sextet) => sextets.push(sextet as u128),
            None => return refuse(format!("Illegal base64 character {:x}", u32::from(digit))),
        }
    }
    match sextets[..] {
        _ if sextets.len() % 4 == 1 => refuse("Last unit does not have enough valid bits".into()),
        // The last digit has two bits of the id, and four to spare.
        [ref most @ .., last] if most.len() == 21 => Ok(Uuid(most.iter().fold(0, |id, it| id << 6 | it) << 2 | last >> 4)),
        _ => refuse(format!(
            "Input string `{text}` decoded as {} bytes, which is not equal to the expected 16 bytes of a base64-encoded UUID",
            sextets.len() * 3 / 4
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_and_spare_bits_make_no_difference() {
        for text in ["MkU3OEVBNTcwNTJENDM2Qg", "MkU3OEVBNTcwNTJENDM2Qg==", "MkU3OEVBNTcwNTJENDM2Qk"] {
            assert_eq!(parse_uuid(text).unwrap().to_string(), "MkU3OEVBNTcwNTJENDM2Qg");
        }
    }
}
