use names::{Digest, ImageName, Reference};
use proptest::prelude::*;

#[test]
fn only_a_full_digest_without_a_tag_is_a_reference() {
    let digest = Digest::of("");
    assert_eq!(digest.hex(), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    for (text, expected) in [
        ("a/b:1".to_owned(), "`a/b:1` is not pinned by digest, and a tag can move"),
        (format!("a/b:1@{digest}"), "`a/b:1` is not a repository name without a tag"),
        (format!("a/B@{digest}"), "`a/B` is not a repository name without a tag"),
        (format!("-a@{digest}"), "`-a` is not a repository name without a tag"),
        ("a@sha256:e3b0".to_owned(), "`sha256:e3b0` is not `sha256:` and 64 lower-case hex digits"),
    ] {
        assert_eq!(text.parse::<Reference>().unwrap_err().message, expected);
    }
    assert!(Digest::from_hex(&digest.hex().to_uppercase()).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_reference_is_printed_as_it_was_read(
        repository in r"[a-z]{1,5}(\.[a-z]{2})?(:[1-9][0-9]{0,3})?(/[a-z0-9]([-_.][a-z0-9])?){1,3}",
        content: Vec<u8>,
    ) {
        let text = format!("{repository}@{}", Digest::of(content));
        prop_assert_eq!(text.parse::<Reference>().unwrap().to_string(), text);
    }

    /// An image's name becomes a path below `out/` and `records/`.
    #[test]
    fn an_image_name_is_always_two_plain_folders(text in r"[a./\\ -]{0,6}") {
        if text.parse::<ImageName>().is_ok() {
            let parts: Vec<_> = std::path::Path::new(&text).components().collect();
            prop_assert!(matches!(parts[..], [std::path::Component::Normal(_), std::path::Component::Normal(_)]));
        }
    }
}
