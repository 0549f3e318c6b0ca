//! Progress on stderr: spinners on a terminal, and elsewhere a line now and then, so that a log is never silent.

use std::io::IsTerminal;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

/// Between two lines of a log about one task.
const HEARTBEAT: Duration = Duration::from_secs(30);
/// A log hears of a quiet task once it has lasted this long.
const QUIET: Duration = Duration::from_secs(10);
/// What ends sooner gets no spinner, which would only flicker.
const UNNOTICED: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(200);
const DETAIL_CHARACTERS: usize = 100;

/// A process has one stderr, and so one display.
static DISPLAY: LazyLock<Arc<Progress>> = LazyLock::new(|| {
    Arc::new(Progress { start: Instant::now(), bars: MultiProgress::new(), running: Mutex::default() })
});

pub struct Progress {
    start: Instant,
    bars: MultiProgress,
    running: Mutex<Vec<Running>>,
}

struct Running {
    bar: ProgressBar,
    /// The task's age at which a log next hears of it.
    next_line: Duration,
}

/// For code that may have to wait, and has no context to take the display from.
pub fn of_process() -> &'static Progress {
    &DISPLAY
}

/// Something that takes a while. It leaves the display when dropped.
pub struct Task<'a> {
    progress: &'a Progress,
    bar: ProgressBar,
}

impl Progress {
    /// Until a program calls this, its waits are not shown.
    pub fn start() -> Arc<Self> {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| drop(std::thread::spawn(|| DISPLAY.show_for_ever())));
        Arc::clone(&DISPLAY)
    }

    pub fn say(&self, message: impl std::fmt::Display) {
        let seconds = self.start.elapsed().as_secs();
        self.bars.suspend(|| eprintln!("[{:02}:{:02}] {message}", seconds / 60, seconds % 60));
    }

    pub fn task(&self, title: impl Into<String>) -> Task<'_> {
        let title = title.into();
        self.say(&title);
        self.add(title, HEARTBEAT)
    }

    /// For what is usually quick: a log hears of it only if it lasts.
    pub fn quiet_task(&self, title: String) -> Task<'_> {
        self.add(title, QUIET)
    }

    fn add(&self, title: String, next_line: Duration) -> Task<'_> {
        let style = ProgressStyle::with_template("{spinner} {prefix} ({elapsed}) {wide_msg}");
        let bar = ProgressBar::hidden().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        let bar = self.bars.add(bar.with_prefix(title));
        self.running().push(Running { bar: bar.clone(), next_line });
        Task { progress: self, bar }
    }

    fn show_for_ever(&self) {
        let is_terminal = std::io::stderr().is_terminal();
        loop {
            std::thread::sleep(TICK);
            for Running { bar, next_line } in self.running().iter_mut() {
                let age = bar.elapsed();
                if is_terminal && age > UNNOTICED {
                    bar.tick();
                } else if !is_terminal && age > *next_line {
                    *next_line = age + HEARTBEAT;
                    self.say(format!("still {} ({} s) {}", bar.prefix(), age.as_secs(), bar.message()).trim_end());
                }
            }
        }
    }

    fn running(&self) -> MutexGuard<'_, Vec<Running>> {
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
        self.progress.running().retain(|running| !running.bar.is_finished());
    }
}

/// Seconds since `start`, to the millisecond, as metrics record them.
pub fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_millis() as f64 / 1000.0
}
