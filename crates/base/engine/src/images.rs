//! Finds and loads images.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::Stdio;

use names::Platform;
use report::{Error, Result};
use serde::Deserialize;
use serde_json::json;
use support::process;

use crate::{Engine, Kind, LONG_COMMAND, host};

/// An image as files. Blobs are named by the hex digits of their SHA-256.
#[derive(Debug)]
pub struct Image<'a> {
    /// The folder that holds the blobs.
    pub blobs: &'a Path,
    pub media_type: &'a str,
    pub manifest: String,
    pub config: String,
    pub layers: Vec<String>,
}

/// Engines write `null` for what is empty.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ImageConfig {
    entrypoint: Option<Vec<String>>,
    cmd: Option<Vec<String>>,
    labels: Option<BTreeMap<String, String>>,
}

impl ImageConfig {
    /// The program that it starts, with its arguments.
    pub fn command(&self) -> impl Iterator<Item = &String> {
        self.entrypoint.iter().chain(&self.cmd).flatten()
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.as_ref()?.get(name).map(String::as_str)
    }
}

const LOAD_ATTEMPTS: usize = 3;

impl Engine {
    /// The hex id of the image called `name`, or `None` when the engine answers that it has none.
    pub fn image_id(&self, name: &str) -> Result<Option<String>> {
        match self.read(["image", "inspect", "--format={{.Id}}", name]) {
            Ok(id) => Ok(Some(id.trim_start_matches("sha256:").to_owned())),
            // Engines word "not found" in many ways. One that can list images is working.
            Err(_) => self.read(["images", "--quiet", "localhost/none:none"]).map(|_| None),
        }
    }

    pub fn image_config(&self, image: &str) -> Result<ImageConfig> {
        serde_json::from_str(&self.read(["image", "inspect", "--format={{json .Config}}", image])?)
            .map_err(|error| Error::environment(format!("`{}` printed no config of `{image}`: {error}", self.kind)))
    }

    /// The id of an image that was pulled by the manifest digest `hex`, or loaded with it as its tag.
    pub fn image_id_by_digest(&self, hex: &str) -> Result<Option<String>> {
        let listing = self.read(["images", "--no-trunc", "--digests", "--format={{.ID}} {{.Tag}} {{.Digest}}"])?;
        Ok(find_digest(&listing, hex).map(str::to_owned))
    }

    /// With the engine's progress on stderr. Tells whether it succeeded.
    pub fn pull(&self, reference: &str, platform: Platform) -> Result<bool> {
        // Docker allows plain HTTP on loopback by itself.
        let is_loopback = ["localhost:", "127.0.0.1:"].iter().any(|host| reference.starts_with(host));
        let plain = (is_loopback && self.kind == Kind::Podman).then_some("--tls-verify=false");
        // On a terminal the engine draws bars of its own.
        let _task = (!io::stderr().is_terminal()).then(|| self.task("pull"));
        let mut command = self.command();
        command.arg("pull").args(plain).args(host::platform_option(platform)).arg(reference);
        let child = command.stdout(io::stderr()).spawn();
        let status = process::wait_or_kill(&mut child.map_err(|error| self.cannot_start(&error))?, LONG_COMMAND)?;
        Ok(status.ok_or_else(|| self.hangs("pull", LONG_COMMAND))?.success())
    }

    pub fn tag(&self, image: &str, name: &str) -> Result<()> {
        self.read(["tag", image, name]).map(drop)
    }

    /// Removes a name, and the image too if it has no other.
    pub fn untag(&self, name: &str) -> Result<()> {
        self.read(["rmi", name]).map(drop)
    }

    /// The id under `tag`, if that is `image`.
    pub fn loaded(&self, image: &Image<'_>, tag: &str) -> Result<Option<String>> {
        // The id is the config digest, except in Docker's containerd store, where it is the manifest digest.
        Ok(self.image_id(tag)?.filter(|id| *id == image.config || *id == image.manifest))
    }

    /// Makes `image` available as `tag`, and gives its id.
    pub fn load(&self, image: &Image<'_>, tag: &str) -> Result<String> {
        // Two of Podman's pulls of one image each write its list of names, and the later can drop the other's tag.
        for _ in 0..LOAD_ATTEMPTS {
            match self.kind {
                Kind::Podman => self.pull_layout(image, tag)?,
                Kind::Docker => self.load_archive(image, tag)?,
            }
            if let Some(id) = self.loaded(image, tag)? {
                return Ok(id);
            }
        }
        Err(Error::environment(format!("`{}` holds another image as `{tag}` after loading it", self.kind)))
    }

    /// Podman reads an OCI layout in place, and skips the layers that it has.
    fn pull_layout(&self, image: &Image<'_>, tag: &str) -> Result<()> {
        // It names the image after the layout's path, which must therefore be a valid, unused name.
        let name = format!("loading-{}-{}", std::process::id(), &image.manifest[..12]);
        let folder = tempfile::tempdir()?;
        let layout = folder.path().join(&name);
        fs_err::create_dir_all(layout.join("blobs"))?;
        fs_err::os::unix::fs::symlink(fs_err::canonicalize(image.blobs)?, layout.join("blobs/sha256"))?;
        for (file, content) in layout_files(image, None)? {
            fs_err::write(layout.join(file), content)?;
        }
        let arguments = ["pull", "--quiet", &format!("oci:{name}")];
        let id = self.finish(self.command().current_dir(folder.path()).args(arguments), LONG_COMMAND)?;
        self.tag(&id, tag)?;
        // Later versions give the image no such name.
        let _ = self.untag(&format!("localhost/{name}"));
        Ok(())
    }

    /// Docker takes an archive. One that is both an OCI layout and has a `manifest.json` suits every version.
    fn load_archive(&self, image: &Image<'_>, tag: &str) -> Result<()> {
        let (reader, writer) = io::pipe()?;
        std::thread::scope(|scope| {
            let sending = scope.spawn(|| write_archive(image, tag, writer));
            let loaded = self.finish(self.command().args(["load", "--quiet"]).stdin(Stdio::from(reader)), LONG_COMMAND);
            match sending.join() {
                Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
                _ => loaded.map(drop),
            }
        })
    }
}

fn find_digest<'a>(listing: &'a str, hex: &str) -> Option<&'a str> {
    listing.lines().find_map(|line| {
        let mut columns = line.split_whitespace().map(|column| column.trim_start_matches("sha256:"));
        let id = columns.next()?;
        columns.any(|column| column == hex).then_some(id)
    })
}

fn layout_files(image: &Image<'_>, tag: Option<&str>) -> io::Result<[(&'static str, String); 2]> {
    let mut manifest = json!({
        "mediaType": image.media_type,
        "digest": format!("sha256:{}", image.manifest),
        "size": fs_err::metadata(image.blobs.join(&image.manifest))?.len(),
    });
    if let Some(tag) = tag {
        manifest["annotations"] = json!({ "io.containerd.image.name": tag });
    }
    Ok([
        ("oci-layout", json!({ "imageLayoutVersion": "1.0.0" }).to_string()),
        ("index.json", json!({ "schemaVersion": 2, "manifests": [manifest] }).to_string()),
    ])
}

fn write_archive(image: &Image<'_>, tag: &str, output: impl Write) -> io::Result<()> {
    let path = |hex: &String| format!("blobs/sha256/{hex}");
    let layers: Vec<String> = image.layers.iter().map(path).collect();
    let legacy = json!([{ "Config": path(&image.config), "RepoTags": [tag], "Layers": layers }]);
    let mut archive = tar::Builder::new(BufWriter::with_capacity(1 << 20, output));
    let mut append = |name: &str, size: u64, content: &mut dyn io::Read| {
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(0o644);
        archive.append_data(&mut header, name, content)
    };
    for (name, content) in layout_files(image, Some(tag))?.into_iter().chain([("manifest.json", legacy.to_string())]) {
        append(name, content.len() as u64, &mut content.as_bytes())?;
    }
    for hex in [&image.manifest, &image.config].into_iter().chain(&image.layers) {
        let mut file = fs_err::File::open(image.blobs.join(hex))?;
        append(&path(hex), file.metadata()?.len(), &mut file)?;
    }
    archive.into_inner()?.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_found_by_its_pulled_digest_or_its_loaded_tag_but_not_by_a_prefix() {
        let listing = "sha256:111 latest sha256:aaa\n222 bbb <none>\n";
        assert_eq!(find_digest(listing, "aaa"), Some("111"));
        assert_eq!(find_digest(listing, "bbb"), Some("222"));
        assert_eq!(find_digest(listing, "aa"), None);
    }
}
