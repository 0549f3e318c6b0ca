//! What may be promoted or signed, and what the catalog makes of a copy. No registry is asked.

use catalog::{
    FORMAT, Index, Lifecycle, Location, Place, Promotion, Query, Record, Scope, Signature, Signer, generated,
};
use evidence::{Signing, Trusted};
use names::Reference;
use publish::sign;
use report::files;
use upkeep::{named_record, promote};

use crate::SCRIPT_FILE;
use crate::world::{BASE, SERVER, World};

const LIVE: &str = "other.invalid/live";
const FIRST: &str = "server/1@1.0.0";

fn tracked() -> World {
    let world = World::released();
    world.track();
    world
}

fn record(world: &World, release: &str) -> Record {
    named_record(&world.pipeline().catalog().unwrap(), release, None).unwrap().clone()
}

/// Writes what `promote` would, and gives the copy's address.
fn note_copy(world: &World, release: &str) -> Reference {
    let record = record(world, release);
    let repository = record.image.repository_in(LIVE);
    let path = world.pipeline().catalog().unwrap().promotion_path(&record, &repository);
    let place = Place { repository: repository.clone(), published: Location::Registry { private: false } };
    let promotion = Promotion {
        format: FORMAT,
        release: record.reference(),
        place,
        promoted_at: publish::now(),
        scan: None,
        acceptance: None,
    };
    files::write_json(&path, &promotion).unwrap();
    Reference { repository, digest: record.manifest_digest }
}

fn refusal(world: &World, registry: &str, trusted: Option<Trusted>) -> String {
    let pipeline = world.pipeline();
    let options = promote::Options {
        registry: registry.into(),
        private: false,
        trusted,
        scan: Default::default(),
        allow_unscanned: true,
    };
    promote::promote(&pipeline, &[&record(world, FIRST)], options).err().unwrap().message
}

#[test]
fn promote_refuses_before_it_asks_a_registry() {
    const RECORD: &str = "catalog/records/server/1/1.0.0.json";
    type Spoil = fn(&World);
    let cases: [(Spoil, &str); 6] = [
        (|world| drop(world.retire(FIRST, Lifecycle::Withdrawn)), "was withdrawn: faulty"),
        (|world| drop(world.retire(FIRST, Lifecycle::Deprecated)), "is deprecated: faulty"),
        (|world| world.edit(RECORD, "\"passed\"", "\"failed\""), "does not show that every check passed"),
        (|world| drop(world.retire("base/1@1.0.0", Lifecycle::Withdrawn)), "is built on another release"),
        (|world| world.write("policy.toml", "format = 2"), "policy.toml"),
        (|_| {}, "cannot be reached with `--offline`"),
    ];
    for (spoil, expected) in cases {
        let world = tracked();
        spoil(&world);
        let refusal = refusal(&world, LIVE, None);
        assert!(refusal.contains(expected), "{refusal}");
    }
    assert!(refusal(&World::released(), LIVE, None).ends_with("is a local release"));
    let world = tracked();
    assert!(refusal(&world, "host.invalid/", None).ends_with("was released to `host.invalid/server` itself"));
    assert!(refusal(&world, "live", None).ends_with("is not of the form `HOST/NAMESPACE`"));
    let someone = Some(Trusted::Identity("someone".into()));
    assert!(refusal(&world, LIVE, someone).ends_with("it is unsigned, which is not the trusted signer"));
}

#[test]
fn sign_refuses_a_withdrawn_release_and_no_signer() {
    let refusal = |world: &World, signer: Signer| {
        let pipeline = world.pipeline();
        let mut signing = Signing::NONE;
        signing.signer = signer;
        sign::sign(&pipeline.context, &record(world, FIRST), &signing).err().unwrap().message
    };
    let key = || Signer::Key { public_key: "key".into() };
    let world = tracked();
    assert_eq!(refusal(&world, Signer::Unsigned), "there is nothing to sign with");
    world.retire(FIRST, Lifecycle::Withdrawn);
    assert!(refusal(&world, key()).ends_with("was withdrawn: faulty"));
}

#[test]
fn the_generated_index_finds_a_copy_until_its_release_is_withdrawn() {
    let world = tracked();
    world.write(SCRIPT_FILE, "2");
    world.release(SERVER).unwrap();
    world.track();
    let copy = note_copy(&world, FIRST);
    generated::write(&world.pipeline().catalog().unwrap(), Scope::Tracked).unwrap();
    let index = || Index::read(&world.path("catalog/catalog.json")).unwrap();
    let anywhere = Query { image: SERVER.into(), ..Query::default() };
    let live = Query { registry: Some(LIVE.into()), ..anywhere.clone() };
    assert_eq!(index().select(&anywhere).unwrap().version.to_string(), "1.0.1");
    assert_eq!(index().select(&live).unwrap().in_registry(LIVE).unwrap().reference, copy);
    assert_eq!(index().pinned_as(&anywhere, &copy.to_string()).unwrap().version.to_string(), "1.0.0");
    let never_copied = format!("{}@{}", copy.repository, record(&world, "server/1@1.0.1").manifest_digest);
    assert!(index().pinned_as(&anywhere, &never_copied).is_err());

    // The copy's alias is tried, though the first registry has failed.
    assert!(world.retire(&copy.to_string(), Lifecycle::Withdrawn).contains(&copy.repository));
    assert!(index().select(&live).unwrap_err().message.ends_with("is not in `other.invalid/live`"));
    assert!(index().pinned_as(&anywhere, &copy.to_string()).unwrap_err().message.contains("was withdrawn"));
}

#[test]
fn a_copy_serves_as_a_parent_under_the_releases_own_name() {
    let world = tracked();
    let copy = note_copy(&world, &format!("{BASE}@1.0.0"));
    world.write(SCRIPT_FILE, "2");
    let child = world.release_with(SERVER, Some(&copy), publish::Bump::Patch).unwrap().record;
    assert_eq!(child.parent.unwrap().repository, "host.invalid/base");
}

#[test]
fn check_names_a_promotion_or_signature_that_does_not_fit_its_record() {
    let world = tracked();
    let problems = || world.pipeline().catalog().unwrap().problems();
    let copy = note_copy(&world, FIRST);
    let catalog = world.pipeline().catalog().unwrap();
    let record = record(&world, FIRST);
    let signer = Signer::Key { public_key: "key".into() };
    let signature_path = catalog.signature_path(&record, &signer);
    let evidence = record.evidence[2..].to_vec();
    let signature =
        Signature { format: FORMAT, release: record.reference(), signer, evidence, signed_at: publish::now() };
    files::write_json(&signature_path, &signature).unwrap();
    assert_eq!(problems(), [""; 0]);

    let promotion_path = catalog.promotion_path(&record, &copy.repository);
    let provenance = record.evidence[3].document.to_string();
    for (path, from, to, expected) in [
        (&promotion_path, "host.invalid", "gone.invalid", "which has no tracked record"),
        (&promotion_path, LIVE, "host.invalid", "other than the release's own"),
        (&promotion_path, LIVE, "third.invalid", "belongs at"),
        (&signature_path, &provenance, &record.config_digest.to_string(), "is not a signature of the record's"),
    ] {
        let path = path.to_str().unwrap();
        let before = fs_err::read_to_string(path).unwrap();
        world.edit(path, from, to);
        assert!(matches!(&problems()[..], [only] if only.contains(expected)), "{:?}", problems());
        world.write(path, &before);
    }
}
