//! A manifest or an index: the bytes that its digest is of, and a typed view of them.

use names::{Digest, Platform};
use oci_spec::image::{Descriptor, ImageIndex, ImageManifest, MediaType, PlatformBuilder, SCHEMA_VERSION};
use report::{Error, Result};
use serde::Serialize;
use serde_json::{Value, json};
use store::Store;

/// For a manifest or a config. The distribution specification has registries take manifests of this size.
pub(crate) const LARGEST_DOCUMENT: u64 = 4 << 20;
pub(crate) const MANIFEST_TYPES: [&str; 4] = [
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
];

/// No engine can stack more.
const MOST_LAYERS: usize = 127;
/// Below what the large registries take.
const LARGEST_LAYER: u64 = 8 << 30;

#[derive(Debug, Clone)]
pub struct Manifest {
    pub digest: Digest,
    pub bytes: Vec<u8>,
    pub media_type: MediaType,
    content: Content,
}

#[derive(Debug, Clone)]
enum Content {
    Image(Box<ImageManifest>),
    Index(Box<ImageIndex>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Blob {
    pub digest: Digest,
    pub size: u64,
}

impl From<(Digest, u64)> for Blob {
    fn from((digest, size): (Digest, u64)) -> Self {
        Self { digest, size }
    }
}

impl Blob {
    pub fn descriptor(self, media_type: MediaType) -> Descriptor {
        let digest: oci_spec::image::Digest = self.digest.to_string().parse().expect("a SHA-256 is an OCI digest");
        Descriptor::new(media_type, self.size, digest)
    }

    fn read(descriptor: &Descriptor, what: &str, limit: u64) -> Result<Self> {
        let Some(digest) = digest_of(descriptor) else {
            return Err(unusable(format!("its {what} has no SHA-256 digest")));
        };
        if descriptor.size() > limit {
            return Err(too_large(&format!("the {what} `{digest}`"), limit));
        }
        Ok(Self { digest, size: descriptor.size() })
    }
}

/// `None` for another algorithm than SHA-256.
pub(crate) fn digest_of(descriptor: &Descriptor) -> Option<Digest> {
    Digest::from_hex(descriptor.as_digest_sha256()?).ok()
}

impl Manifest {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        const UNKNOWN: &str = "it is not an OCI or Docker schema 2 manifest";
        let mut json: Value =
            serde_json::from_slice(&bytes).map_err(|error| unusable(format!("it is not JSON: {error}")))?;
        // Registries in Go write an empty list so.
        if json.get("manifests") == Some(&Value::Null) {
            json["manifests"] = json!([]);
        }
        let content = match (json.get("manifests"), json.get("config")) {
            (Some(_), None) => serde_json::from_value(json).map(Content::Index),
            (None, Some(_)) => serde_json::from_value(json).map(Content::Image),
            // One that could be read as either kind means different things to different tools.
            _ => return Err(unusable(UNKNOWN.into())),
        };
        let content = content.map_err(|error| unusable(format!("{UNKNOWN}: {error}")))?;
        let (version, media_type) = match &content {
            Content::Image(image) => {
                (image.schema_version(), image.media_type().clone().unwrap_or(MediaType::ImageManifest))
            }
            Content::Index(index) => {
                (index.schema_version(), index.media_type().clone().unwrap_or(MediaType::ImageIndex))
            }
        };
        if version != SCHEMA_VERSION || !MANIFEST_TYPES.contains(&media_type.as_ref()) {
            return Err(unusable(UNKNOWN.into()));
        }
        Ok(Self { digest: Digest::of(&bytes), bytes, media_type, content })
    }

    pub fn read(store: &Store, digest: Digest) -> Result<Self> {
        Self::parse(fs_err::read(store.checked(digest, "manifest")?)?)
    }

    pub fn of_image(image: &ImageManifest) -> Result<Self> {
        Self::parse(canonical_json(image)?)
    }

    pub(crate) fn index_of(entries: Vec<Descriptor>) -> Result<Self> {
        let mut index = ImageIndex::default();
        index.set_media_type(Some(MediaType::ImageIndex)).set_manifests(entries);
        Self::parse(canonical_json(&index)?)
    }

    /// An index from which an engine takes the image for its platform.
    pub fn of_platforms(images: &[(Platform, Self)]) -> Result<Self> {
        let mut entries = Vec::new();
        for (platform, image) in images {
            let platform = PlatformBuilder::default().os("linux").architecture(platform.architecture()).build();
            let mut entry = image.descriptor();
            entry.set_platform(Some(platform.map_err(invalid)?));
            entries.push(entry);
        }
        Self::index_of(entries)
    }

    /// An index's images, or else this image.
    pub fn images(&self) -> Vec<Digest> {
        if self.is_index() { self.entries().iter().filter_map(digest_of).collect() } else { vec![self.digest] }
    }

    pub fn is_index(&self) -> bool {
        matches!(self.content, Content::Index(_))
    }

    pub fn as_image(&self) -> Result<&ImageManifest> {
        match &self.content {
            Content::Image(image) => Ok(image),
            Content::Index(_) => Err(unusable(format!("`{}` is an index, and not an image", self.digest))),
        }
    }

    /// An index's descriptors.
    pub(crate) fn entries(&self) -> &[Descriptor] {
        match &self.content {
            Content::Image(_) => &[],
            Content::Index(index) => index.manifests(),
        }
    }

    pub fn image_for(&self, platform: Platform) -> Result<Digest> {
        let Some(ours) = self.entries().iter().find(|entry| platform_of(entry).parse() == Ok(platform)) else {
            let others: Vec<String> = self.entries().iter().map(platform_of).collect();
            return Err(unusable(format!(
                "the index has no image for `{platform}`, only for `{}`",
                others.join("`, `")
            )));
        };
        Ok(Blob::read(ours, "manifest", LARGEST_DOCUMENT)?.digest)
    }

    pub fn config(&self) -> Result<Blob> {
        Blob::read(self.as_image()?.config(), "config", LARGEST_DOCUMENT)
    }

    pub fn layers(&self) -> Result<Vec<(Blob, &MediaType)>> {
        let layers = self.as_image()?.layers();
        if layers.len() > MOST_LAYERS {
            return Err(unusable(format!("the image has {} layers, and the limit is {MOST_LAYERS}", layers.len())));
        }
        layers.iter().map(|layer| Ok((Blob::read(layer, "layer", LARGEST_LAYER)?, layer.media_type()))).collect()
    }

    /// The layers, then the config.
    pub fn blobs(&self) -> Result<Vec<Blob>> {
        let mut blobs: Vec<Blob> = self.layers()?.into_iter().map(|(blob, _)| blob).collect();
        blobs.push(self.config()?);
        Ok(blobs)
    }

    pub fn subject(&self) -> Option<Digest> {
        digest_of(self.as_image().ok()?.subject().as_ref()?)
    }

    pub fn descriptor(&self) -> Descriptor {
        Blob { digest: self.digest, size: self.bytes.len() as u64 }.descriptor(self.media_type.clone())
    }

    /// As a list of referrers has it.
    pub(crate) fn referrer_descriptor(&self) -> Result<Descriptor> {
        let image = self.as_image()?;
        let mut descriptor = self.descriptor();
        descriptor.set_artifact_type(image.artifact_type().clone()).set_annotations(image.annotations().clone());
        Ok(descriptor)
    }
}

/// `OS/ARCHITECTURE[/VARIANT]`.
fn platform_of(entry: &Descriptor) -> String {
    let Some(platform) = entry.platform() else { return String::new() };
    let plain = format!("{}/{}", platform.os(), platform.architecture());
    platform.variant().as_ref().map_or(plain.clone(), |variant| format!("{plain}/{variant}"))
}

pub fn invalid(error: impl std::fmt::Display) -> Error {
    Error::refused(format!("cannot describe the image: {error}"))
}

pub fn too_large(what: &str, limit: u64) -> Error {
    Error::refused(format!("{what} is larger than {} MiB", limit >> 20))
        .hint("docs/shipping/publishing.md lists the limits")
}

/// oci-spec keeps labels and annotations in hash maps, whose order would change the digest from run to run.
pub fn canonical_json(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut value = serde_json::to_value(value).map_err(invalid)?;
    value.sort_all_objects();
    Ok(value.to_string().into_bytes())
}

pub(crate) fn unusable(why: String) -> Error {
    Error::refused(why).hint("use an OCI or Docker image for the chosen platform, with plain or gzip layers")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(json: &Value) -> Result<Manifest> {
        Manifest::parse(json.to_string().into_bytes())
    }

    #[test]
    fn what_is_past_a_limit_is_refused_from_the_manifest_alone() {
        let digest = Digest::of("");
        let blob = |size| json!(Blob { digest, size }.descriptor(MediaType::ImageLayer));
        for (config, layers, expected) in [
            (blob(5 << 20), vec![], format!("the config `{digest}` is larger than 4 MiB")),
            (blob(1), vec![blob(9 << 30)], format!("the layer `{digest}` is larger than 8192 MiB")),
            (blob(1), vec![blob(1); 128], "the image has 128 layers, and the limit is 127".into()),
            (
                blob(1),
                vec![json!({ "mediaType": "x", "digest": "other:abc", "size": 1 })],
                "its layer has no SHA-256 digest".into(),
            ),
        ] {
            let manifest = parse(&json!({ "schemaVersion": 2, "config": config, "layers": layers })).unwrap();
            assert_eq!(manifest.blobs().unwrap_err().message, expected);
        }
    }

    #[test]
    fn an_index_gives_plain_amd64_and_an_ambiguous_document_is_refused() {
        let entry = |architecture: &str, variant: Option<&str>| {
            let platform = json!({ "os": "linux", "architecture": architecture, "variant": variant });
            let digest = Digest::of(format!("{architecture}{}", variant.unwrap_or("")));
            json!({ "mediaType": MANIFEST_TYPES[0], "digest": digest, "size": 1, "platform": platform })
        };
        let choose =
            |entries: &[Value]| parse(&json!({ "schemaVersion": 2, "manifests": entries }))?.image_for(Platform::Amd64);
        let entries = [entry("arm64", None), entry("amd64", Some("v3")), entry("amd64", None)];
        assert_eq!(choose(&entries), Ok(Digest::of("amd64")));
        let expected = "the index has no image for `linux/amd64`, only for `linux/arm64`, `linux/amd64/v3`";
        assert_eq!(choose(&entries[..2]).unwrap_err().message, expected);
        assert!(parse(&json!({ "schemaVersion": 2, "manifests": [], "config": {} })).is_err());
    }

    #[test]
    fn a_missing_field_or_a_path_for_a_digest_is_an_error() {
        let config = json!({ "mediaType": "x", "digest": Digest::of(""), "size": 0 });
        let without_layers = parse(&json!({ "schemaVersion": 2, "config": config })).unwrap_err();
        assert!(without_layers.message.ends_with("missing field `layers`"), "{without_layers}");
        let layer = json!({ "mediaType": "x", "digest": "../x", "size": 1 });
        assert!(parse(&json!({ "schemaVersion": 2, "config": config, "layers": [layer] })).is_err());
        assert!(parse(&json!({ "schemaVersion": 2, "manifests": null })).unwrap().entries().is_empty());
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn spacing_and_unknown_keys_stay_in_the_bytes(space in "[ \t\n]{0,3}", key in "x[a-z]{0,5}") {
            let text = format!(r#"{space}{{"{key}":{space}1, "manifests": [],{space}"schemaVersion": 2}}{space}"#);
            let manifest = Manifest::parse(text.clone().into_bytes()).unwrap();
            prop_assert_eq!((manifest.digest, manifest.bytes), (Digest::of(&text), text.into_bytes()));
        }
    }
}
