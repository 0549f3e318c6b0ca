//! A manifest or an index, as the bytes that its digest is of.

use catalog::Digest;
use report::{Error, Result};
use serde_json::{Value, json};

use super::{LARGEST_DOCUMENT, PLATFORM, too_large};

pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST_TYPES: [&str; 4] = [
    MANIFEST,
    INDEX,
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
    pub media_type: String,
    json: Value,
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
    pub fn descriptor(self, media_type: &str) -> Value {
        json!({ "mediaType": media_type, "digest": self.digest, "size": self.size })
    }

    fn read(descriptor: &Value, what: &str, limit: u64) -> Result<Self> {
        let digest = descriptor["digest"].as_str().and_then(|digest| digest.parse().ok());
        let (Some(digest), Some(size)) = (digest, descriptor["size"].as_u64()) else {
            return Err(unusable(format!("its {what} has no SHA-256 digest or no size")));
        };
        if size > limit { Err(too_large(&format!("the {what} `{digest}`"), limit)) } else { Ok(Self { digest, size }) }
    }
}

impl Manifest {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let json: Value =
            serde_json::from_slice(&bytes).map_err(|error| unusable(format!("it is not JSON: {error}")))?;
        let is_index = json.get("manifests").is_some();
        let media_type = json["mediaType"].as_str().unwrap_or(if is_index { INDEX } else { MANIFEST }).to_owned();
        // One that could be read as either kind means different things to different tools.
        if json["schemaVersion"] != 2
            || !MANIFEST_TYPES.contains(&&*media_type)
            || is_index == json.get("config").is_some()
        {
            return Err(unusable("it is not an OCI or Docker schema 2 manifest".into()));
        }
        Ok(Self { digest: Digest::of(&bytes), bytes, media_type, json })
    }

    pub fn is_index(&self) -> bool {
        self.json.get("manifests").is_some()
    }

    /// An index's descriptors.
    pub fn entries(&self) -> &[Value] {
        self.json["manifests"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn for_our_platform(&self) -> Result<Digest> {
        let platform = |entry: &Value| {
            let parts = ["os", "architecture", "variant"].map(|key| entry["platform"][key].as_str());
            // Every x86-64 processor is `v1`.
            parts.into_iter().flatten().filter(|part| *part != "v1").collect::<Vec<_>>().join("/")
        };
        let ours = self.entries().iter().find(|entry| platform(entry) == PLATFORM).ok_or_else(|| {
            let others: Vec<String> = self.entries().iter().map(platform).collect();
            unusable(format!("the index has no image for `{PLATFORM}`, only for `{}`", others.join("`, `")))
        })?;
        Ok(Blob::read(ours, "manifest", LARGEST_DOCUMENT)?.digest)
    }

    pub fn config(&self) -> Result<Blob> {
        Blob::read(&self.json["config"], "config", LARGEST_DOCUMENT)
    }

    /// Each with its media type.
    pub fn layers(&self) -> Result<Vec<(Blob, &str)>> {
        let layers = self.json["layers"].as_array().map_or(&[][..], Vec::as_slice);
        if layers.len() > MOST_LAYERS {
            return Err(unusable(format!("the image has {} layers, and the limit is {MOST_LAYERS}", layers.len())));
        }
        (layers.iter())
            .map(|layer| {
                Ok((Blob::read(layer, "layer", LARGEST_LAYER)?, layer["mediaType"].as_str().unwrap_or_default()))
            })
            .collect()
    }

    /// The layers, then the config.
    pub fn blobs(&self) -> Result<Vec<Blob>> {
        Ok(self.layers()?.into_iter().map(|(blob, _)| blob).chain([self.config()?]).collect())
    }

    pub fn subject(&self) -> Option<Digest> {
        self.json["subject"]["digest"].as_str()?.parse().ok()
    }

    pub fn blob(&self) -> Blob {
        Blob { digest: self.digest, size: self.bytes.len() as u64 }
    }

    /// As a list of referrers has it.
    pub fn descriptor(&self) -> Value {
        let mut descriptor = self.blob().descriptor(&self.media_type);
        for key in ["artifactType", "annotations"].into_iter().filter(|key| self.json.get(key).is_some()) {
            descriptor[key] = self.json[key].clone();
        }
        descriptor
    }
}

pub(super) fn unusable(why: String) -> Error {
    Error::refused(why).hint(format!("use an OCI or Docker image for `{PLATFORM}`, with plain or gzip layers"))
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
        let blob = |size| Blob { digest, size }.descriptor("");
        for (config, layers, expected) in [
            (blob(5 << 20), vec![], format!("the config `{digest}` is larger than 4 MiB")),
            (blob(1), vec![blob(9 << 30)], format!("the layer `{digest}` is larger than 8192 MiB")),
            (blob(1), vec![blob(1); 128], "the image has 128 layers, and the limit is 127".into()),
            (
                blob(1),
                vec![json!({ "digest": "../x", "size": 1 })],
                "its layer has no SHA-256 digest or no size".into(),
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
            json!({ "digest": Digest::of(format!("{architecture}{}", variant.unwrap_or(""))), "size": 1, "platform": platform })
        };
        let choose =
            |entries: &[Value]| parse(&json!({ "schemaVersion": 2, "manifests": entries }))?.for_our_platform();
        let entries = [entry("arm64", None), entry("amd64", Some("v3")), entry("amd64", None)];
        assert_eq!(choose(&entries), Ok(Digest::of("amd64")));
        let expected = "the index has no image for `linux/amd64`, only for `linux/arm64`, `linux/amd64/v3`";
        assert_eq!(choose(&entries[..2]).unwrap_err().message, expected);
        assert!(parse(&json!({ "schemaVersion": 2, "manifests": [], "config": {} })).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn spacing_and_unknown_keys_stay_in_the_bytes(space in "[ \t\n]{0,3}", key in "x[a-z]{0,5}") {
            let text = format!(r#"{space}{{"{key}":{space}1, "config": {{}},{space}"schemaVersion": 2}}{space}"#);
            let manifest = Manifest::parse(text.clone().into_bytes()).unwrap();
            prop_assert_eq!((manifest.digest, manifest.bytes), (Digest::of(&text), text.into_bytes()));
        }
    }
}
