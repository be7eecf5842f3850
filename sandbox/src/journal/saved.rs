//! A journal as JSON, for files, links and the browser's store. `docs/formats.md` describes it.

use std::borrow::Cow;
use std::time::Duration;

use kdrill_sim::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;

use super::{Branch, BranchId, Input, Journal, Place};
use crate::engine::HORIZON;
use crate::{Error, Start};

pub(super) const VERSION: u32 = 1;
/// Room for a full journal, in base64 or with every character escaped.
const MAX_BYTES: usize = 256_000_000;
const ALL_JSON: &str = "a session holds nothing that JSON lacks";

/// Times are milliseconds since the start.
#[derive(Serialize, Deserialize)]
struct Session<'a, S> {
    kdrill: u32,
    start: S,
    branches: Vec<SavedBranch<'a>>,
    current: BranchId,
    applied: usize,
    now: u64,
}

#[derive(Serialize, Deserialize)]
struct SavedBranch<'a> {
    parent: Option<BranchId>,
    /// How many of the parent's entries come before its own.
    inherits: usize,
    from: u64,
    end: u64,
    follows_walkthrough: bool,
    entries: Vec<(u64, Cow<'a, Input>)>,
}

pub(super) fn check_version(version: u32) -> Result<(), Error> {
    if version > VERSION { Err(Error::Newer(version)) } else { Ok(()) }
}

impl Journal {
    pub(crate) fn save(&self, place: Place) -> String {
        let branches = self.branches.iter().map(|branch| {
            let inherits = self.inherited(branch);
            let own = branch.entries[inherits..].iter();
            SavedBranch {
                parent: branch.parent,
                inherits,
                from: offset(branch.from),
                end: offset(branch.end),
                follows_walkthrough: branch.follows_walkthrough,
                entries: own.map(|it| (offset(it.at), Cow::Borrowed(&*it.input))).collect(),
            }
        });
        let session = Session {
            kdrill: VERSION,
            start: self.start_json.get_or_init(|| to_raw_value(&self.start).expect(ALL_JSON)),
            branches: branches.collect(),
            current: self.current,
            applied: place.applied,
            now: offset(place.at),
        };
        serde_json::to_string(&session).expect(ALL_JSON)
    }

    pub(crate) fn open(text: &str) -> Result<(Self, Place), Error> {
        #[derive(Deserialize)]
        struct Header {
            kdrill: u32,
        }

        if text.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let text = text.trim_start_matches('\u{feff}');
        let unreadable = |error: serde_json::Error| Error::SessionDamaged(error.to_string());
        check_version(serde_json::from_str::<Header>(text).map_err(unreadable)?.kdrill)?;
        let session: Session<Start> = serde_json::from_str(text).map_err(unreadable)?;

        let mut journal = Self::new(session.start, false);
        journal.branches.clear();
        for branch in session.branches {
            journal.add_saved(branch)?;
        }
        journal.current = session.current;
        let place = Place { applied: session.applied, at: moment(session.now)? };
        let exists = journal.get(session.current).is_ok_and(|branch| branch.holds(place));
        require(exists, "its present moment is not in its history")?;
        Ok((journal, place))
    }

    fn add_saved(&mut self, saved: SavedBranch) -> Result<(), Error> {
        let inherited = match saved.parent {
            Some(parent) => self.get(parent).ok().and_then(|it| it.entries.get(..saved.inherits)),
            None => self.branches.is_empty().then_some(&[][..]),
        };
        let branch = Branch {
            parent: saved.parent,
            from: moment(saved.from)?,
            end: moment(saved.end)?,
            follows_walkthrough: saved.follows_walkthrough,
            entries: inherited.ok_or_else(|| damaged("a branch lacks its parent"))?.to_vec(),
        };
        require(self.branches.len() < super::MAX_BRANCHES, "it has too many branches")?;
        for (applied, (_, input)) in (branch.entries.len()..).zip(&saved.entries) {
            self.check_room(input, applied).map_err(|_| Error::TooLarge)?;
        }
        self.current = BranchId(self.branches.len());
        self.branches.push(branch);
        for (at, input) in saved.entries {
            self.append(moment(at)?, input.into_owned());
        }
        let times = self.branch().entries.iter().map(|entry| entry.at);
        require(times.chain([self.branch().end]).is_sorted(), "its times are out of order")
    }
}

impl Branch {
    fn holds(&self, place: Place) -> bool {
        self.entries.split_at_checked(place.applied).is_some_and(|(past, future)| {
            past.last().is_none_or(|entry| entry.at <= place.at)
                && place.at <= future.first().map_or(self.end, |entry| entry.at)
        })
    }
}

fn offset(at: Timestamp) -> u64 {
    at.0 - Timestamp::START.0
}

fn moment(offset: u64) -> Result<Timestamp, Error> {
    let at = Timestamp::START + Duration::from_millis(offset);
    require(at <= HORIZON, "a time lies past the end of the clock").map(|()| at)
}

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

fn damaged(reason: &str) -> Error {
    Error::SessionDamaged(reason.to_owned())
}

pub(super) mod base64_text {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&STANDARD.encode(bytes))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<u8>, D::Error> {
        STANDARD.decode(String::deserialize(text)?).map_err(serde::de::Error::custom)
    }
}
