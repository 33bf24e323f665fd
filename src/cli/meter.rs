//! Progress on a terminal: a spinner with a message, which becomes a bar once there are steps to count.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::commands::progress::Progress;
use crate::escape;
use crate::sync::lock;

/// Quick work shows nothing, so that it does not flicker.
const DELAY: Duration = Duration::from_millis(700);
const FRAME: Duration = Duration::from_millis(100);
const SPINNER: &str = "{spinner} {wide_msg}";
const BAR: &str = "{spinner} [{bar:20}] {pos}/{len} {wide_msg}";

/// The line that is on the screen, for [`erase`].
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub struct Meter(ProgressBar);

/// Runs `work`, and shows `message` meanwhile if standard error is a terminal. `work` must not print.
pub fn during<T>(message: &str, work: impl FnOnce(&Meter) -> T) -> T {
    let meter = Meter(ProgressBar::with_draw_target(
        Some(0),
        ProgressDrawTarget::hidden(),
    ));
    if !io::stderr().is_terminal() {
        return work(&meter);
    }
    meter.say(message);
    *lock(&SHOWN) = Some(meter.0.clone());
    let result = thread::scope(|scope| {
        let (_working, done) = mpsc::channel();
        let bar = &meter.0;
        // If the system has no thread to spare, the work goes on without a spinner.
        let _ = thread::Builder::new().spawn_scoped(scope, move || animate(bar, &done));
        work(&meter)
    });
    erase();
    result
}

/// Takes the line off the screen, as is needed before a command is cut short.
pub fn erase() {
    if let Some(bar) = lock(&SHOWN).take() {
        bar.finish_and_clear();
    }
}

/// Draws frames until the sender of `done` is dropped.
fn animate(bar: &ProgressBar, done: &Receiver<()>) {
    let is_working_after = |time| done.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if !is_working_after(DELAY) {
        return;
    }
    bar.set_style(style(bar));
    bar.set_draw_target(ProgressDrawTarget::stderr());
    while is_working_after(FRAME) {
        bar.set_style(style(bar));
        bar.tick();
    }
}

fn style(bar: &ProgressBar) -> ProgressStyle {
    let template = if bar.length() > Some(1) { BAR } else { SPINNER };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    style.progress_chars("=> ")
}

impl Meter {
    /// Replaces the message.
    pub fn say(&self, message: &str) {
        self.0.set_message(escape::terminal(message));
    }

    /// Sets the count, for work that keeps its own.
    pub fn count(&self, done: u64, total: u64) {
        self.0.set_length(total);
        self.0.set_position(done);
    }
}

impl Progress for Meter {
    fn add(&self, steps: usize) {
        self.0.inc_length(steps as u64);
    }

    fn step(&self) {
        self.0.inc(1);
    }
}
