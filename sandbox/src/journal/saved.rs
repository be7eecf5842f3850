//! A journal as JSON, for files, links and the browser's store. `docs/formats.md` describes it.
//!
//! Version 2 only adds keys to version 1, so one reader serves both.

use std::borrow::Cow;
use std::time::Duration;

use kdrill_shell::Status;
use kdrill_sim::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::outcome::{Digest, Outcome};
use super::{Branch, BranchId, Course, Input, Journal, Place};
use crate::engine::HORIZON;
use crate::{Error, Start};

pub(super) const VERSION: u32 = 2;
/// The Kafka of the releases that wrote version 1, which does not name it.
const KAFKA_OF_VERSION_1: &str = "4.3.1";
/// Room for a full journal, in base64 or with every character escaped.
const MAX_BYTES: usize = 256_000_000;
const ALL_JSON: &str = "a session holds nothing that JSON lacks";

/// Where the user was, and how they had set the clock.
#[derive(Clone, Copy)]
pub(crate) struct Bookmark {
    pub(crate) place: Place,
    pub(crate) is_paused: bool,
    pub(crate) speed: u32,
}

pub(crate) struct Opened {
    pub(crate) journal: Journal,
    pub(crate) bookmark: Bookmark,
    pub(crate) is_of_older_format: bool,
}

/// The keys that never change while the user works.
#[derive(Serialize, Deserialize)]
pub(super) struct Head<S> {
    kdrill: u32,
    kafka: Option<String>,
    pub(super) start: S,
}

/// The other keys. Times are milliseconds since the start.
#[derive(Serialize, Deserialize)]
pub(super) struct Body<'a> {
    pub(super) branches: Vec<SavedBranch<'a>>,
    pub(super) current: BranchId,
    applied: usize,
    now: u64,
    #[serde(default)]
    paused: bool,
    speed: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedBranch<'a> {
    pub(super) parent: Option<BranchId>,
    /// How many of the parent's entries come before its own.
    pub(super) inherits: usize,
    from: u64,
    end: u64,
    follows_walkthrough: bool,
    pub(super) entries: Vec<(u64, Cow<'a, Input>)>,
    /// The number of a command's entry, its exit status and its digest in hexadecimal.
    #[serde(default)]
    outcomes: Vec<(usize, u8, String)>,
}

pub(super) fn check_version(version: u32) -> Result<(), Error> {
    if version > VERSION { Err(Error::Newer(version)) } else { Ok(()) }
}

/// Reads one part of a session, once its size and version have passed.
pub(super) fn read<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Header {
        kdrill: u32,
    }

    if text.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let text = text.trim_start_matches('\u{feff}');
    let unreadable = |error: serde_json::Error| {
        if error.is_eof() { damaged("it is cut off") } else { damaged(&error.to_string()) }
    };
    check_version(serde_json::from_str::<Header>(text).map_err(unreadable)?.kdrill)?;
    serde_json::from_str(text).map_err(unreadable)
}

impl Journal {
    /// The beginning of the session's text, up to the end of the start.
    pub(crate) fn saved_head(&self) -> &str {
        self.saved_head.get_or_init(|| {
            let head =
                Head { kdrill: VERSION, kafka: Some(self.kafka.clone()), start: &self.start };
            let mut text = serde_json::to_string(&head).expect(ALL_JSON);
            text.pop();
            text
        })
    }

    /// The rest of the session's text.
    pub(crate) fn saved_body(&self, Bookmark { place, is_paused, speed }: Bookmark) -> String {
        // A replay that runs late may have passed the time of an entry that it has yet to apply.
        let next = self.branch().entries.get(place.applied);
        let body = Body {
            branches: self.branches.iter().map(|branch| self.saved_branch(branch)).collect(),
            current: self.current,
            applied: place.applied,
            now: offset(next.map_or(place.at, |entry| entry.at.min(place.at))),
            paused: is_paused,
            speed: Some(speed),
        };
        serde_json::to_string(&body).expect(ALL_JSON).replacen('{', ",", 1)
    }

    fn saved_branch<'a>(&self, branch: &'a Branch) -> SavedBranch<'a> {
        let inherits = self.inherited(branch);
        let settled = branch.command_before(inherits).unwrap_or(0);
        let outcomes = branch.entries.iter().enumerate().filter_map(|(index, entry)| {
            let parent = branch.parent.filter(|_| index < settled);
            let inherited = parent.and_then(|id| self.branches[id.0].entries[index].outcome);
            let Outcome { status, digest } = entry.outcome.filter(|own| Some(*own) != inherited)?;
            Some((index, status.0, format!("{:08x}", digest.0)))
        });
        let own = branch.entries[inherits..].iter();
        SavedBranch {
            parent: branch.parent,
            inherits,
            from: offset(branch.from),
            end: offset(branch.end),
            follows_walkthrough: branch.follows_walkthrough,
            entries: own.map(|it| (offset(it.at), Cow::Borrowed(&*it.input))).collect(),
            outcomes: outcomes.collect(),
        }
    }

    pub(crate) fn open(text: &str) -> Result<Opened, Error> {
        let (head, body): (Head<Start>, Body) = (read(text)?, read(text)?);
        let mut journal = Self::new(head.start, false);
        journal.kafka = head.kafka.unwrap_or_else(|| KAFKA_OF_VERSION_1.to_owned());
        let is_release = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
        require(journal.kafka.len() < 20 && is_release(&journal.kafka), "it names no Kafka")?;
        journal.branches.clear();
        for branch in body.branches {
            journal.add_saved(branch)?;
        }
        journal.current = body.current;
        let place = Place { applied: body.applied, at: moment(body.now)? };
        let exists = journal.get(body.current).is_ok_and(|branch| branch.holds(place));
        require(exists, "its present moment is not in its history")?;
        journal.branch_mut().leave_last_command_undecided(place);
        let bookmark = Bookmark { place, is_paused: body.paused, speed: body.speed.unwrap_or(1) };
        Ok(Opened { journal, bookmark, is_of_older_format: head.kdrill < VERSION })
    }

    fn add_saved(&mut self, saved: SavedBranch) -> Result<(), Error> {
        let inherited = match saved.parent {
            Some(parent) => self.get(parent).ok().and_then(|it| it.entries.get(..saved.inherits)),
            None => self.branches.is_empty().then_some(&[][..]),
        };
        let mut branch = Branch {
            parent: saved.parent,
            from: moment(saved.from)?,
            end: moment(saved.end)?,
            follows_walkthrough: saved.follows_walkthrough,
            entries: inherited.ok_or_else(|| damaged("a branch lacks its parent"))?.to_vec(),
        };
        // The branch may have begun while this command ran, so it lists the outcome itself.
        branch.forget_last_outcome();
        require(self.branches.len() < super::MAX_BRANCHES, "it has too many branches")?;
        for (applied, (_, input)) in (branch.entries.len()..).zip(&saved.entries) {
            self.check_room(input, applied).map_err(|_| Error::TooLarge)?;
        }
        self.current = BranchId(self.branches.len());
        self.branches.push(branch);
        let course = if saved.follows_walkthrough { Course::Stays } else { Course::Leaves };
        for (at, input) in saved.entries {
            self.append(self.current, moment(at)?, input.into_owned()).course = course;
        }
        for (index, status, digest) in saved.outcomes {
            let entry = self.branch_mut().entries.get_mut(index).filter(|it| it.input.is_command());
            let (entry, digest) = (entry.zip(u32::from_str_radix(&digest, 16).ok()))
                .ok_or_else(|| damaged("an outcome is not that of a command"))?;
            entry.outcome = Some(Outcome { status: Status(status), digest: Digest(digest) });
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

    /// A command is saved before it runs, so the one that was given last may have yet to fork.
    fn leave_last_command_undecided(&mut self, present: Place) {
        if self.follows_walkthrough
            && present.applied == self.entries.len()
            && let Some(last) = self.command_before(present.applied)
            && let entry = &mut self.entries[last]
            && entry.outcome.is_none()
            && entry.at == present.at
        {
            entry.course = Course::Undecided;
        }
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
