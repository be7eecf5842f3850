//! Bounded pipes.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::executor::Waiters;

/// As on Linux.
pub(super) const CAPACITY: usize = 65_536;

/// How much one read takes.
#[derive(Clone, Copy)]
pub(crate) enum Portion {
    /// Up to and including this byte, or all there is for now.
    Through(u8),
    AtMost(usize),
}

impl Portion {
    /// How many of these bytes the read takes.
    pub(super) fn length_in(self, bytes: &[u8]) -> usize {
        match self {
            Self::Through(end) => {
                bytes.iter().position(|&byte| byte == end).map_or(bytes.len(), |at| at + 1)
            }
            Self::AtMost(count) => count.min(bytes.len()),
        }
    }

    pub(super) fn take_from(self, queue: &mut VecDeque<u8>) -> Vec<u8> {
        let front = queue.as_slices().0;
        let taken = front[..self.length_in(front)].to_vec();
        queue.drain(..taken.len());
        taken
    }
}

#[derive(Default)]
struct Pipe {
    buffer: RefCell<VecDeque<u8>>,
    one_end_closed: Cell<bool>,
    waiters: Waiters,
}

/// One end of a pipe. Dropping it closes that end.
pub(crate) struct PipeEnd(Rc<Pipe>);

/// Nobody reads the pipe any more.
pub(super) struct BrokenPipe;

impl PipeEnd {
    pub(super) fn pair() -> (Self, Self) {
        let pipe = Rc::<Pipe>::default();
        (Self(pipe.clone()), Self(pipe))
    }

    /// Empty once the writer has gone and all is read.
    pub(super) async fn read(&self, portion: Portion) -> Vec<u8> {
        let pipe = &self.0;
        let attempt = || {
            let taken = portion.take_from(&mut pipe.buffer.borrow_mut());
            (!taken.is_empty() || pipe.one_end_closed.get()).then_some(taken)
        };
        let taken = pipe.waiters.until(attempt).await;
        pipe.waiters.wake_all();
        taken
    }

    pub(super) async fn write(&self, mut bytes: &[u8]) -> Result<(), BrokenPipe> {
        let pipe = &self.0;
        while !bytes.is_empty() {
            let room = || {
                if pipe.one_end_closed.get() {
                    return Some(Err(BrokenPipe));
                }
                let room = CAPACITY - pipe.buffer.borrow().len();
                (room > 0).then_some(Ok(room))
            };
            let (now, later) = bytes.split_at(pipe.waiters.until(room).await?.min(bytes.len()));
            pipe.buffer.borrow_mut().extend(now);
            pipe.waiters.wake_all();
            bytes = later;
        }
        Ok(())
    }

    /// Whether the other end has closed.
    pub(super) fn is_alone(&self) -> bool {
        self.0.one_end_closed.get()
    }

    pub(super) fn unread(&self) -> Vec<u8> {
        self.0.buffer.borrow().iter().copied().collect()
    }
}

impl Drop for PipeEnd {
    fn drop(&mut self) {
        self.0.one_end_closed.set(true);
        self.0.waiters.wake_all();
    }
}
