use php_serena_analyser::protocol::{Reply, Request};

use super::project::Project;

const JOB: (&str, &str) = ("job.php", "<?php class Job { function «run»() {} }");

#[test]
fn php_is_found_in_every_file_that_holds_it() {
    Project::of(&[
        JOB,
        ("view.phtml", "<p><?= (new Job)->«run»() ?> run <? $job->‹run›() ?></p>"),
        ("view.blade.php", "<p>run {{ $job->‹run›() }}</p>"),
        ("part.inc", "<?php (new Job)->«run»();"),
        ("bin/console", "#!/usr/bin/env php\n<?php (new Job)->«run»();"),
        (".tool/config.php.dist", "\u{feff}<?php\r\n(new Job)->«run»();"),
        ("example.md", "<?php (new Job)->run();"),
    ])
    .check();
}

#[test]
fn a_file_that_is_not_understood_makes_its_places_uncertain() {
    let large = format!("<?php $job->‹run›(); //{}", " ".repeat(9 << 20));
    let deep = format!("<?php {}(new Job)->‹run›(){};", "[".repeat(20_000), "]".repeat(20_000));
    let long = format!("<?php $a = {}(new Job)->«run»();", "'a' . ".repeat(20_000));
    Project::of(&[JOB, ("large.php", &large), ("junk.php", "\0\u{1}‹run›"), ("deep.php", &deep), ("long.php", &long)])
        .check();
}

#[test]
fn offsets_count_the_bytes_of_a_latin_1_file_and_a_change_is_seen() {
    let mut project = Project::of(&[JOB]);
    std::fs::write(project.folder.path().join("a.php"), b"<?php 'caf\xe9'; (new Job)->run();").unwrap();
    std::fs::write(project.folder.path().join("junk.php"), "\0").unwrap();
    let Reply::Refreshed(listing) = project.index.answer(Request::Refresh).unwrap() else { panic!() };
    let skipped = listing.changed.iter().filter(|file| file.why_not_parsed.is_some());
    assert_eq!(skipped.map(|file| &file.path).collect::<Vec<_>>(), ["junk.php"]);
    assert_eq!(project.find(Request::References).certain[0].start, 25);

    std::fs::remove_file(project.folder.path().join("a.php")).unwrap();
    project.index.answer(Request::Refresh).unwrap();
    let findings = project.find(Request::References);
    assert_eq!((findings.certain.len(), findings.uncertain.len()), (0, 0));
}
