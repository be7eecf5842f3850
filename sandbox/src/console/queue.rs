//! Input that has been given, and waits for the prompt.
//!
//! An input acts where and when it was given. While a command runs it waits, where a front end can
//! show it. If the user goes to another moment first, it is withdrawn and handed back, since it was
//! not meant for there.

use std::mem;

use kdrill_shell::Activity;

use super::Sandbox;
use super::screen::Screen;

const CTRL_C: u8 = 3;

/// A chip that was pressed while a command ran.
pub(super) struct Chip {
    command: String,
    /// The keys that came after it, which must not overtake it.
    then_typed: Vec<u8>,
}

impl Sandbox {
    /// Takes keys, or a paste. A line that they finish is journaled but not yet run.
    pub fn type_in(&mut self, bytes: &[u8]) {
        let is_read_now = self.is_reading_terminal() || bytes.contains(&CTRL_C);
        match self.chips.back_mut() {
            Some(chip) if !is_read_now => chip.then_typed.extend(bytes),
            _ => self.screen.push(bytes),
        }
        self.read_input();
    }

    /// Types `command` and presses Enter, as soon as there is a prompt.
    pub fn press_chip(&mut self, command: &str) {
        self.chips.push_back(Chip { command: command.to_owned(), then_typed: Vec::new() });
        self.read_input();
    }

    /// The lines and chips that wait for the prompt, in order. The last may be unfinished.
    pub fn queued(&self) -> Vec<String> {
        let mut queued = self.screen.typed_ahead();
        for Chip { command, then_typed } in &self.chips {
            queued.push(command.clone());
            queued.extend(Screen::lines_of(then_typed));
        }
        queued
    }

    /// Drops all that waits for the prompt, and gives it.
    pub fn cancel_queued(&mut self) -> Vec<String> {
        let queued = self.queued();
        self.chips.clear();
        self.screen.drop_typed_ahead();
        queued
    }

    /// The input that was not run, because the user moved in time before its turn came.
    pub fn take_withdrawn(&mut self) -> Vec<String> {
        self.screen.refresh(&self.navigator, None);
        mem::take(&mut self.screen.withdrawn)
    }

    /// Call this before any move that the user did not ask for at the prompt.
    pub(super) fn withdraw_queued(&mut self) {
        let queued = self.cancel_queued();
        self.screen.withdrawn.extend(queued);
    }

    /// Ctrl-C gives up what waits, as a terminal does. But it is also the usual way out of `watch`
    /// or `cat`, and a chip that was pressed meanwhile is what the user wants next.
    pub(super) fn withdraw_on_interrupt(&mut self) {
        if !self.is_reading_terminal() && !self.navigator.state.engine.is_following() {
            let chips = self.chips.drain(..).map(|chip| chip.command);
            self.screen.withdrawn.extend(chips);
        }
    }

    fn is_reading_terminal(&self) -> bool {
        let activity = self.navigator.state.engine.shell.activity();
        matches!(activity, Activity::ReadingLine | Activity::ReadingKey)
    }

    /// Works through waiting keys and chips, until one of them makes a journal entry.
    pub(super) fn read_input(&mut self) {
        while self.navigator.state.is_settled() {
            self.screen.refresh(&self.navigator, None);
            if let Some(typed) = self.screen.read(&self.navigator) {
                self.accept(typed);
            } else if let Some(chip) = self.chips.pop_front_if(|_| self.screen.is_at_prompt()) {
                self.screen.enter(&chip.command);
                self.screen.push(&chip.then_typed);
            } else {
                return self.branch_for_queued();
            }
        }
    }

    /// A command that is given in the past, while another was running, belongs to this moment as
    /// much as one given at a prompt. So the branch starts here, and the running command goes on in it.
    fn branch_for_queued(&mut self) {
        let is_given = || !self.chips.is_empty() || self.screen.has_entered_line();
        if self.navigator.destination.is_none() && self.navigator.is_in_past() && is_given() {
            match self.navigator.journal.check_room_for_branch() {
                Ok(()) => {
                    self.navigator.branch_if_in_past();
                    self.arrive();
                    self.pace.owes_command = true;
                }
                Err(error) => {
                    self.withdraw_queued();
                    self.remark(&error.to_string());
                }
            }
        }
    }
}
