//! Writes the config and manifest of the parent's layers followed by ours. No clock, commit, version or registry
//! name goes in.

use std::collections::HashMap;

use oci::{Blob, Image};
use oci_spec::image::{
    ANNOTATION_BASE_IMAGE_DIGEST, Arch, Config, History, ImageConfiguration, ImageManifestBuilder, MediaType, Os,
};
use report::Result;
use store::Store;
use store::archive::EPOCH;

use super::component::Layer;
use crate::plan::Plan;

pub(super) fn assemble(blobs: &Store, plan: &Plan, parent: Option<&Image>, layers: &[(&str, Layer)]) -> Result<Image> {
    parent.map_or(Ok(()), |parent| parent.copy_to(blobs))?;
    let created = jiff::Timestamp::from_second(EPOCH as i64).map_err(oci::invalid)?.to_string();
    let mut descriptors = parent.map(|parent| parent.descriptors.clone()).unwrap_or_default();
    let mut config = parent.map_or_else(ImageConfiguration::default, |parent| parent.config.clone());
    for (name, layer) in layers {
        let media_type = if layer.digest == layer.diff_id { MediaType::ImageLayer } else { MediaType::ImageLayerGzip };
        descriptors.push(Blob { digest: layer.digest, size: layer.size }.descriptor(media_type));
        config.rootfs_mut().diff_ids_mut().push(layer.diff_id.to_string());
        let mut step = History::default();
        step.set_created(Some(created.clone())).set_created_by(Some((*name).to_owned()));
        config.history_mut().get_or_insert_default().push(step);
    }
    let runtime = overlay(config.config().clone().unwrap_or_default(), &plan.definition.labelled_config());
    let architecture = Arch::from(plan.platform.architecture());
    config.set_architecture(architecture).set_os(Os::Linux).set_created(Some(created)).set_config(Some(runtime));

    let config = Blob::from(blobs.add(&oci::canonical_json(&config)?)?).descriptor(MediaType::ImageConfig);
    let manifest = ImageManifestBuilder::default().schema_version(2u32).media_type(MediaType::ImageManifest);
    let mut manifest = manifest.config(config).layers(descriptors).build().map_err(oci::invalid)?;
    let annotation =
        |parent: &Image| HashMap::from([(ANNOTATION_BASE_IMAGE_DIGEST.to_owned(), parent.digest.to_string())]);
    manifest.set_annotations(parent.map(annotation));
    let (digest, _) = blobs.add(&oci::canonical_json(&manifest)?)?;
    Image::open(blobs, digest)
}

fn overlay(mut config: Config, ours: &definitions::Config) -> Config {
    let inherited = config.clone();
    let is_kept = |setting: &&String| !ours.env.contains_key(setting.split('=').next().unwrap_or_default());
    let env = inherited.env().iter().flatten().filter(is_kept).cloned();
    let env = env.chain(ours.env.iter().map(|(name, value)| format!("{name}={value}")));
    // As in a Dockerfile, a new entrypoint does not take the arguments that were meant for the old one.
    let cmd = inherited.cmd().clone().filter(|_| ours.entrypoint.is_none());
    config
        .set_env(Some(env.collect()))
        .set_user(ours.user.clone().or(inherited.user().clone()))
        .set_working_dir(ours.workdir.clone().or(inherited.working_dir().clone()))
        .set_entrypoint(ours.entrypoint.clone().or(inherited.entrypoint().clone()))
        .set_cmd(ours.cmd.clone().or(cmd));
    let labels = config.labels_mut().get_or_insert_default();
    labels.remove(definitions::CAPABILITIES_LABEL);
    labels.extend(ours.labels.clone());
    config
}
