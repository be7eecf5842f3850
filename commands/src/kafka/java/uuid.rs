//! Kafka's ids as Java reads them, which is more leniently than they are written.

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use kdrill_sim::Uuid;

use super::Exception;

/// `Uuid.fromString`
pub(crate) fn parse_uuid(text: &str) -> Result<Uuid, Exception> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    if text.chars().count() > 24 {
        let prefix: String = text.chars().take(24).collect();
        return Err(Exception::illegal_argument(format!(
            "Input string with prefix `{prefix}` is too long to be decoded as a base64 UUID"
        )));
    }
    let bytes = GeneralPurpose::new(&URL_SAFE, LENIENT).decode(text).map_err(|error| {
        Exception::illegal_argument(match error {
            base64::DecodeError::InvalidByte(_, byte) => {
                format!("Illegal base64 character {byte:x}")
            }
            _ if text.len() < 2 => {
                "Input byte[] should at least have 2 bytes for base64 bytes".into()
            }
            _ => "Last unit does not have enough valid bits".to_owned(),
        })
    })?;
    bytes[..].try_into().map(|bytes| Uuid(u128::from_be_bytes(bytes))).map_err(|_| {
        Exception::illegal_argument(format!(
            "Input string `{text}` decoded as {} bytes, which is not equal to the expected 16 bytes \
             of a base64-encoded UUID",
            bytes.len()
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_and_spare_bits_make_no_difference() {
        for text in ["MkU3OEVBNTcwNTJENDM2Qg", "MkU3OEVBNTcwNTJENDM2Qg==", "MkU3OEVBNTcwNTJENDM2Qk"]
        {
            assert_eq!(parse_uuid(text).unwrap().to_string(), "MkU3OEVBNTcwNTJENDM2Qg");
        }
    }
}
