//! The names that Kafka gives to things.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize, Serializer};

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub $number);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    };
}

numbered!(
    /// A broker's `node.id`. Signed, as in Kafka, so that a request can name an impossible one.
    BrokerId(i32)
);
numbered!(
    /// A partition's number within its topic. Signed for the same reason as [`BrokerId`].
    PartitionIndex(i32)
);
numbered!(
    /// A record's position in its partition.
    Offset(u64)
);
numbered!(
    /// Counts a partition's leaderships.
    LeaderEpoch(u32)
);

/// A partition by name; displays as `orders-0`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TopicPartition {
    pub topic: String,
    pub partition: PartitionIndex,
}

impl TopicPartition {
    pub fn new(topic: impl Into<String>, partition: PartitionIndex) -> Self {
        Self { topic: topic.into(), partition }
    }
}

impl fmt::Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.partition)
    }
}

/// Reads `orders-0`. A topic's name may hold dashes, so the number follows the last one, as in
/// the name of a replica's directory. Whether such a topic can exist is not checked.
impl FromStr for TopicPartition {
    type Err = ParseTopicPartitionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        (text.rsplit_once('-'))
            .and_then(|(topic, number)| Some(Self::new(topic, number.parse().ok()?)))
            .ok_or_else(|| ParseTopicPartitionError(text.to_owned()))
    }
}

/// Text that does not end in a dash and a partition's number.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not the name of a partition")]
#[non_exhaustive]
pub struct ParseTopicPartitionError(String);

/// The id of a cluster, topic or log directory; displays as 22 characters of base64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Uuid(pub u128);

impl TryFrom<String> for Uuid {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bytes = URL_SAFE_NO_PAD.decode(&text).ok().and_then(|bytes| bytes.try_into().ok());
        bytes
            .map(|bytes| Self(u128::from_be_bytes(bytes)))
            .ok_or_else(|| format!("`{text}` is not an id of 22 base64 characters"))
    }
}

impl Serialize for Uuid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&URL_SAFE_NO_PAD.encode(self.0.to_be_bytes()))
    }
}

/// Broker ids as Kafka's tools list them: `4,2,3`.
pub fn broker_list(ids: &[BrokerId]) -> String {
    ids.iter().map(BrokerId::to_string).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partitions_number_follows_the_last_dash() {
        for (topic, number) in [("orders", 0), ("clicks-1", 12), ("ends-", i32::MAX)] {
            let name = TopicPartition::new(topic, PartitionIndex(number));
            assert_eq!(name.to_string().parse(), Ok(name));
        }
        for text in ["", "orders", "orders-", "orders-x", "orders-1 ", "orders-2147483648"] {
            let error = text.parse::<TopicPartition>().unwrap_err();
            assert_eq!(error.to_string(), format!("{text:?} is not the name of a partition"));
        }
    }
}
