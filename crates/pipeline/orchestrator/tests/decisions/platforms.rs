//! Which platforms a version gets, and what its tags then name.

use catalog::{Lifecycle, Query, Record, Scope};
use names::{Digest, Platform};
use publish::{Publisher, Target};
use report::Result;
use upkeep::{check, status};

use crate::world::{BASE, SERVER, World};

const OWN: Platform = Platform::Amd64;
const OTHER: Platform = Platform::Arm64;
const SERVER_TOML: &str = "images/server/image.toml";

/// Only the other platform has the component `extra`, so that a test can change that platform alone.
fn world() -> World {
    let world = World::new();
    world.edit("images/base/image.toml", "format = 1", "format = 1\nplatforms = ['linux/amd64', 'linux/arm64']");
    world.edit(SERVER_TOML, "component = [", "component = [{ name = 'extra', platforms = ['linux/arm64'] }, ");
    world.write("images/server/extra/Dockerfile", "FROM scratch\nCOPY files /\n");
    world.write("images/server/extra/name", "extra");
    world.write("images/server/extra/files/extra", "1");
    world
}

fn release(world: &World, platforms: &[Platform]) -> Result<Vec<Record>> {
    let pipeline = world.pipeline();
    let server = pipeline.sources.definitions.image(SERVER)?;
    let releases = pipeline.release_for(platforms, server, None, &Publisher::local())?;
    assert_eq!(check::inconsistencies(&pipeline.context)?, [""; 0]);
    Ok(releases.into_iter().map(|release| release.record).collect())
}

fn under(world: &World, tag: &str) -> Vec<Digest> {
    Target::local(&world.pipeline().context, &SERVER.parse().unwrap()).unwrap().images_under(tag).unwrap()
}

fn digests(records: &[&Record]) -> Vec<Digest> {
    records.iter().map(|record| record.manifest_digest).collect()
}

fn stale(world: &World) -> Vec<Platform> {
    let pipeline = world.pipeline();
    let (catalog, server) = (pipeline.catalog().unwrap(), pipeline.sources.definitions.image(SERVER).unwrap());
    let is_stale =
        |platform: &Platform| status::of(&pipeline.on(*platform), &catalog, server, Scope::Local).unwrap().stale;
    Platform::ALL.into_iter().filter(is_stale).collect()
}

#[test]
fn platforms_share_a_version_and_each_lies_on_its_own_parent() {
    let world = world();
    let [own, other] = &release(&world, &Platform::ALL).unwrap()[..] else { panic!() };
    assert_eq!(
        world.releases(),
        ["base/1@1.0.0", "base/1@1.0.0", "server/1@1.0.0 on 1.0.0", "server/1@1.0.0 on 1.0.0"]
    );
    let catalog = world.pipeline().catalog().unwrap();
    assert_eq!([own, other].map(|record| catalog.lineage(record)[1].platform), [OWN, OTHER]);
    assert_eq!([own, other].map(|record| record.acceptance.is_emulated()), [false, true]);
    assert_eq!([under(&world, "1-v1.0.0"), under(&world, "1-v1")], [digests(&[own, other]), digests(&[own, other])]);
    assert_eq!(catalog.index().image_in(own.tagged(), OTHER), other.manifest_digest);

    let wrong_parent = world.refusal(SERVER, Some(&catalog.index().lookup(BASE, OTHER).unwrap().reference));
    assert!(wrong_parent.ends_with("is for `linux/arm64`, and not for `linux/amd64`"), "{wrong_parent}");
}

#[test]
fn nothing_is_recorded_or_tagged_until_every_platform_has_passed() {
    let world = world();
    fs_err::remove_file(world.path("images/server/extra/name")).unwrap();
    assert!(release(&world, &Platform::ALL).unwrap_err().message.starts_with("`linux/arm64`: "));
    assert_eq!((world.releases().len(), under(&world, "1-v1.0.0").len()), (0, 0));

    let own = release(&world, &[OWN]).unwrap().remove(0);
    assert_eq!((&own.index, under(&world, "1-v1.0.0")), (&None, digests(&[&own])));
    assert_eq!(stale(&world), [OTHER]);
}

#[test]
fn a_version_keeps_the_image_of_a_platform_that_it_does_not_change() {
    let world = world();
    let first = release(&world, &Platform::ALL).unwrap();
    world.write("images/server/extra/files/extra", "2");
    assert_eq!(stale(&world), [OTHER]);
    let second = release(&world, &[OTHER]).unwrap().remove(0);
    assert_eq!(under(&world, "1-v1.0.1"), digests(&[&first[0], &second]));
    assert_eq!(under(&world, "1-v1.0.0"), digests(&[&first[0], &first[1]]));
    let query = Query { image: SERVER.into(), version: Some("=1.0.1".parse().unwrap()), ..Query::default() };
    assert_eq!(world.pipeline().catalog().unwrap().index().select(&query).unwrap().reference, first[0].reference());

    let refusal = world.try_to_retire("server/1@1.0.1", &[], Lifecycle::Withdrawn).unwrap_err();
    assert_eq!(refusal.message, "`server/1@1.0.1` has the very image of 1.0.0 for `linux/amd64`");
    world.try_to_retire("server/1@1.0.1", &[OTHER], Lifecycle::Withdrawn).unwrap();
    assert_eq!(under(&world, "1-v1"), digests(&[&first[0], &first[1]]));
    world.try_to_retire("server/1@1.0.0", &[], Lifecycle::Withdrawn).unwrap();
    assert_eq!(under(&world, "1-v1"), []);
}

#[test]
fn a_release_of_one_platform_leaves_the_other_on_the_alias_and_out_of_its_version() {
    let world = world();
    let first = release(&world, &Platform::ALL).unwrap();
    world.write("images/server/script/files/script", "2");
    let second = release(&world, &[OWN]).unwrap().remove(0);
    assert_eq!(under(&world, "1-v1.0.1"), digests(&[&second]));
    assert_eq!(under(&world, "1-v1"), digests(&[&second, &first[1]]));
}

#[test]
fn a_cross_compiled_release_is_current_by_the_key_of_the_machine_that_built_it() {
    let world = world();
    world.edit(SERVER_TOML, r#"name = "compiled""#, r#"name = "compiled", cross = true"#);
    let crossed = release(&world, &Platform::ALL).unwrap().remove(1);
    let pipeline = world.pipeline();
    let native = Record { built_on: None, ..crossed.clone() };
    let key = pipeline.plan_as_built(&native).unwrap().key(native.parent.as_ref().map(|parent| parent.digest));
    assert_ne!(Some(key), crossed.build_key);

    fs_err::remove_dir_all(world.path("out")).unwrap();
    assert_eq!(stale(&world), []);
    let path = pipeline.catalog().unwrap().record_path(&native);
    report::files::write_json(&path, &native).unwrap();
    assert_eq!(stale(&world), [OTHER]);
    report::files::write_json(&path, &Record { build_key: Some(key), ..native }).unwrap();
    assert_eq!(stale(&world), []);
}

#[test]
fn a_lost_layout_is_restored_with_its_indexes_and_gc_keeps_them() {
    let world = world();
    let records = release(&world, &Platform::ALL).unwrap();
    fs_err::remove_dir_all(world.path("catalog/local/oci")).unwrap();
    release(&world, &Platform::ALL).unwrap();
    upkeep::gc::collect(&world.pipeline(), upkeep::gc::Options { dry_run: false, orphans: true }).unwrap();
    assert_eq!(check::inconsistencies(&world.pipeline().context).unwrap(), [""; 0]);
    assert_eq!(under(&world, "1-v1"), digests(&[&records[0], &records[1]]));
}
