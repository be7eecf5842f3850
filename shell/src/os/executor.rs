//! A single-threaded executor that polls tasks in the order in which they were woken.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use super::{LocalFuture, Pid, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TaskId(u64);

struct Task {
    owner: Pid,
    future: LocalFuture<'static, ()>,
    alarm: Arc<Alarm>,
}

/// `Waker` demands `Send`, hence the lock, which only one thread ever takes.
#[derive(Default)]
struct ReadyQueue(Mutex<VecDeque<TaskId>>);

impl ReadyQueue {
    fn tasks(&self) -> MutexGuard<'_, VecDeque<TaskId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Alarm {
    task: TaskId,
    is_queued: AtomicBool,
    ready: Arc<ReadyQueue>,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        if !self.is_queued.swap(true, Ordering::Relaxed) {
            self.ready.tasks().push_back(self.task);
        }
    }
}

#[derive(Default)]
pub(crate) struct Executor {
    now: Cell<Time>,
    next_id: Cell<u64>,
    tasks: RefCell<BTreeMap<TaskId, Task>>,
    ready: Arc<ReadyQueue>,
    cancelled: RefCell<VecDeque<TaskId>>,
    timers: RefCell<BTreeMap<(Time, u64), Waker>>,
    running: Cell<Pid>,
}

impl Executor {
    pub(crate) fn now(&self) -> Time {
        self.now.get()
    }

    /// The process whose task is being polled.
    pub(crate) fn running(&self) -> Pid {
        self.running.get()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tasks.borrow().is_empty()
    }

    fn fresh_id(&self) -> u64 {
        self.next_id.replace(self.next_id.get() + 1)
    }

    pub(crate) fn spawn(&self, owner: Pid, future: LocalFuture<'static, ()>) -> TaskId {
        let task = TaskId(self.fresh_id());
        let alarm = Arc::new(Alarm { task, is_queued: false.into(), ready: self.ready.clone() });
        alarm.wake_by_ref();
        self.tasks.borrow_mut().insert(task, Task { owner, future, alarm });
        task
    }

    /// Drops the task before anything else is polled. It may be the running one.
    pub(crate) fn cancel(&self, task: TaskId) {
        self.cancelled.borrow_mut().push_back(task);
    }

    /// Polls until every task waits.
    pub(crate) fn run(&self) {
        loop {
            self.drop_cancelled();
            let Some(id) = self.ready.tasks().pop_front() else { return };
            let Some(mut task) = self.tasks.borrow_mut().remove(&id) else { continue };
            task.alarm.is_queued.store(false, Ordering::Relaxed);
            self.running.set(task.owner);
            let waker = Waker::from(task.alarm.clone());
            if task.future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
                self.tasks.borrow_mut().insert(id, task);
            }
        }
    }

    fn drop_cancelled(&self) {
        loop {
            let Some(id) = self.cancelled.borrow_mut().pop_front() else { return };
            // Dropping a task may cancel others, so no borrow can be held meanwhile.
            let task = self.tasks.borrow_mut().remove(&id);
            drop(task);
        }
    }

    /// Drops every task, which breaks the cycle from the kernel through its tasks and back.
    pub(crate) fn clear(&self) {
        drop(self.tasks.take());
    }

    pub(crate) fn next_wake(&self) -> Option<Time> {
        self.timers.borrow().keys().next().map(|key| key.0).filter(|&time| time != Time::NEVER)
    }

    /// Moves the clock and wakes the sleepers that are due.
    pub(crate) fn advance_to(&self, time: Time) {
        self.now.set(self.now().max(time));
        let mut timers = self.timers.borrow_mut();
        while let Some(timer) = timers.first_entry().filter(|timer| timer.key().0 <= time) {
            timer.remove().wake();
        }
    }

    pub(crate) async fn sleep_until(&self, time: Time) {
        let key = (time, self.fresh_id());
        let _forget_timer = OnDrop(|| drop(self.timers.borrow_mut().remove(&key)));
        poll_fn(|cx| {
            if self.now() >= time {
                return Poll::Ready(());
            }
            self.timers.borrow_mut().insert(key, cx.waker().clone());
            Poll::Pending
        })
        .await;
    }
}

/// Runs a closure when a future ends, whether it finished or was cancelled.
pub(crate) struct OnDrop<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// The tasks that wait for some state to change.
#[derive(Default)]
pub(crate) struct Waiters(RefCell<Vec<Waker>>);

impl Waiters {
    pub(crate) fn wake_all(&self) {
        self.0.borrow_mut().drain(..).for_each(Waker::wake);
    }

    /// Tries `attempt` now and after each wake-up, until it gives a value.
    pub(crate) async fn until<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> T {
        poll_fn(|cx| {
            if let Some(value) = attempt() {
                return Poll::Ready(value);
            }
            let mut wakers = self.0.borrow_mut();
            if !wakers.iter().any(|waker| waker.will_wake(cx.waker())) {
                wakers.push(cx.waker().clone());
            }
            Poll::Pending
        })
        .await
    }
}

/// Runs two futures until one ends, and drops the other: `Ok` from the first, which wins a tie,
/// or `Err` from the second.
pub async fn either<A, B>(
    first: impl Future<Output = A>,
    second: impl Future<Output = B>,
) -> Result<A, B> {
    let (mut first, mut second) = (pin!(first), pin!(second));
    poll_fn(|cx| match first.as_mut().poll(cx) {
        Poll::Ready(value) => Poll::Ready(Ok(value)),
        Poll::Pending => second.as_mut().poll(cx).map(Err),
    })
    .await
}
