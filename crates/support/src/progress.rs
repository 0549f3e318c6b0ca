//! Progress on stderr: spinners on a terminal, and elsewhere a line now and then, so that a log is never silent.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

const HEARTBEAT: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(200);
const DETAIL_CHARACTERS: usize = 100;

pub struct Progress {
    start: Instant,
    bars: MultiProgress,
    running: Mutex<Vec<ProgressBar>>,
}

/// Something that takes a while. It leaves the display when dropped.
pub struct Task<'a> {
    progress: &'a Progress,
    bar: ProgressBar,
}

impl Progress {
    pub fn start() -> Arc<Self> {
        let progress = Arc::new(Self { start: Instant::now(), bars: MultiProgress::new(), running: Mutex::default() });
        if !std::io::stderr().is_terminal() {
            let progress = Arc::downgrade(&progress);
            std::thread::spawn(move || heartbeat(&progress));
        }
        progress
    }

    pub fn say(&self, message: impl std::fmt::Display) {
        let seconds = self.start.elapsed().as_secs();
        self.bars.suspend(|| eprintln!("[{:02}:{:02}] {message}", seconds / 60, seconds % 60));
    }

    pub fn task(&self, title: impl Into<String>) -> Task<'_> {
        let title = title.into();
        self.say(&title);
        self.quiet_task(title)
    }

    /// For what is usually quick: a log hears of it only if it lasts.
    pub fn quiet_task(&self, title: String) -> Task<'_> {
        let style = ProgressStyle::with_template("{spinner} {prefix} ({elapsed}) {wide_msg}");
        let bar = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        let bar = self.bars.add(bar.with_prefix(title));
        bar.enable_steady_tick(TICK);
        self.running().push(bar.clone());
        Task { progress: self, bar }
    }

    fn running(&self) -> MutexGuard<'_, Vec<ProgressBar>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Task<'_> {
    /// Keeps the detail up to date while the task lasts.
    pub fn watch(&self, detail: impl Fn() -> String + Send + 'static) {
        let bar = self.bar.clone();
        std::thread::spawn(move || {
            while !bar.is_finished() {
                bar.set_message(detail());
                std::thread::sleep(TICK);
            }
        });
    }

    pub fn detail(&self, detail: &str) {
        let detail: String = detail.trim().chars().filter(|c| !c.is_control()).take(DETAIL_CHARACTERS).collect();
        if !detail.is_empty() {
            self.bar.set_message(detail);
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.progress.running().retain(|bar| !bar.is_finished());
    }
}

fn heartbeat(progress: &Weak<Progress>) {
    loop {
        std::thread::sleep(HEARTBEAT);
        let Some(progress) = progress.upgrade() else { return };
        for bar in progress.running().iter().filter(|bar| bar.elapsed() > HEARTBEAT / 2) {
            progress
                .say(format!("still {} ({} s) {}", bar.prefix(), bar.elapsed().as_secs(), bar.message()).trim_end());
        }
    }
}

/// Seconds since `start`, to the millisecond, as metrics record them.
pub fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_millis() as f64 / 1000.0
}
