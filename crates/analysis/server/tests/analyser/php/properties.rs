use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::project::Project;

#[rustfmt::skip]
const PIECES: [&str; 48] = [
    "class ", "Pen", "go", "$go", "$this", "->", "::", "(", ")", "{", "}", "[", "]", ";", ",", "'", "\"", "\\", "\n", " ", "é", "=", ".", "|",
    "/** ", " */", "@param ", "@var ", "@method ", "@see ", "@A(", "<", ">", "new ", "function ", "use ", "namespace ", "const ", "extends ",
    "static", "public ", "while ", "instanceof ", "#[", "?>", "<<<A\n", "&", "fn ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn in_any_text_a_rename_touches_only_the_name(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..24), in_docblock: bool) {
        let noise = if in_docblock { format!("<?php /** @param {} */ function f() {{}}", pieces.concat()) } else { format!("<?php {}", pieces.concat()) };
        for (declaration, name) in [("<?php class Pen { function «go»() {} }", "go"), ("<?php class «Pen» {}", "Pen")] {
            let mut project = Project::of(&[("a/a.php", declaration), ("b/b.php", &noise)]);
            let Ok(findings) = project.rename("Fresh") else { continue };
            let mut end = 0;
            for edit in findings.edits.iter().filter(|edit| edit.range.file == "b/b.php") {
                let (start, old) = (edit.range.start as usize, &noise[edit.range.start as usize..edit.range.end as usize]);
                prop_assert!(start >= end && old.contains(name), "{old:?} became {:?}", edit.text);
                end = edit.range.end as usize;
            }
        }
    }
}
