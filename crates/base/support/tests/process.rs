//! Programs that never end, or never stop writing.

use std::process::Command;
use std::time::Duration;

use support::process;

const PATIENT: Duration = Duration::from_secs(60);

fn sh(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[test]
fn output_is_whole_up_to_the_limit_and_then_keeps_its_ends() {
    let writing = |count: usize| sh(&format!("printf A; head -c {} /dev/zero; printf Z", count - 2));
    assert_eq!(process::read(writing(process::LONGEST_STDOUT)).unwrap().len(), process::LONGEST_STDOUT);

    let output = process::run(&mut writing(process::LONGEST_STDOUT * 3), b"", PATIENT).unwrap();
    assert!(output.is_cut && output.stdout.starts_with('A') && output.stdout.ends_with('Z'));
    assert!(output.stdout.len() < process::LONGEST_STDOUT + 100);

    let error = process::read(writing(process::LONGEST_STDOUT + 1)).unwrap_err();
    assert!(error.message.starts_with("`sh` wrote more than 16 MiB") && error.message.len() < 10_000);
}

#[test]
fn a_program_is_killed_at_its_limit_and_quoted() {
    let error = process::read_within(sh("echo asking >&2; exec sleep 600"), Duration::from_secs(2)).unwrap_err();
    assert_eq!(error.message, "`sh` did not finish within 2 s\n  | asking");
}

#[test]
fn neither_unread_input_nor_a_child_that_keeps_the_pipe_holds_the_caller() {
    let output = process::run(&mut sh("sleep 30 2>&- & echo $!"), &vec![0; 1 << 20], PATIENT).unwrap();
    assert!(sh(&format!("kill {}", output.stdout)).status().unwrap().success(), "the child had ended");
}
