//! An inventory as a CycloneDX document. It has no time in it, so one image always gives the same bytes.

use catalog::{Download, Ecosystem, Inventory, Package};
use names::{Digest, ImageName};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// What the package URL specification leaves as it is.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

pub fn sbom(image: &ImageName, digest: Digest, inventory: &Inventory) -> Value {
    let system =
        inventory.os.iter().map(|os| json!({ "type": "operating-system", "name": os.id, "version": os.version }));
    let packages = inventory.packages.iter().map(|package| {
        let url = package_url(package, inventory);
        let mut library = component("library", &package.name, &package.version, &url);
        if let Some(hash) = inventory.hashes.get(&package.to_string()) {
            library["hashes"] = hashes(hash);
        }
        // As a name, since not every ecosystem holds its packages to SPDX.
        if let Some(license) = inventory.licenses.get(&package.to_string()) {
            library["licenses"] = json!([{ "license": { "name": license } }]);
        }
        library
    });
    let downloads = inventory.downloads.iter().map(|Download { name, version, hash }| {
        let url = format!("pkg:generic/{}@{}?checksum={hash}", encode(name), encode(version));
        let mut file = component("file", name, version, &url);
        file["hashes"] = hashes(hash);
        file
    });
    let foreign = inventory.foreign.iter().map(|(path, digest)| {
        json!({ "type": "file", "bom-ref": path, "name": path, "hashes": hashes(&digest.to_string()) })
    });
    let hex = digest.hex();
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        // A UUID of version 8, whose bits are ours to choose.
        "serialNumber": format!("urn:uuid:{}-{}-8{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30]),
        "version": 1,
        "metadata": {
            "component": {
                "type": "container",
                "name": image,
                "version": digest,
                "purl": format!("pkg:oci/{}@{digest}", image.family()),
            },
        },
        "components": system.chain(packages).chain(downloads).chain(foreign).collect::<Vec<_>>(),
    })
}

fn component(kind: &str, name: &str, version: &str, url: &str) -> Value {
    json!({ "type": kind, "bom-ref": url, "name": name, "version": version, "purl": url })
}

/// From `sha256:HEX` or `sha512:HEX`.
fn hashes(hash: &str) -> Value {
    let (algorithm, hex) = hash.split_once(':').unwrap_or_default();
    json!([{ "alg": algorithm.replace("sha", "SHA-"), "content": hex }])
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, ENCODED).to_string()
}

fn package_url(package: &Package, inventory: &Inventory) -> String {
    let mut qualifiers = Vec::new();
    let kind = match package.ecosystem {
        Ecosystem::Debian => {
            qualifiers.extend(inventory.os.as_ref().map(|os| ("distro", format!("{}-{}", os.id, os.version))));
            // Scanners read the source package from here.
            qualifiers.extend(
                inventory.debian_sources.get(&package.name).map(|source| ("upstream", source.replace(' ', "@"))),
            );
            format!("deb/{}", encode(inventory.os.as_ref().map_or("debian", |os| &os.id)))
        }
        other => other.to_string(),
    };
    qualifiers.extend(package.build.clone().map(|build| ("build", build)));
    let name: Vec<String> = package.name.split('/').map(encode).collect();
    let qualifiers: Vec<String> = qualifiers.iter().map(|(key, value)| format!("{key}={}", encode(value))).collect();
    let url = format!("pkg:{kind}/{}@{}?{}", name.join("/"), encode(&package.version), qualifiers.join("&"));
    url.trim_end_matches('?').to_owned()
}

#[cfg(test)]
mod tests {
    use catalog::OperatingSystem;

    use super::*;

    #[test]
    fn each_ecosystem_has_its_package_url() {
        let inventory = Inventory {
            os: Some(OperatingSystem { id: "debian".into(), version: "13".into(), codename: "trixie".into() }),
            debian_sources: [("libstdc++6".into(), "gcc-14 1:14".into())].into(),
            ..Inventory::default()
        };
        for (ecosystem, name, version, build, expected) in [
            (
                Ecosystem::Debian,
                "libstdc++6",
                "1:14+b1",
                None,
                "pkg:deb/debian/libstdc%2B%2B6@1:14%2Bb1?distro=debian-13&upstream=gcc-14%401:14",
            ),
            (Ecosystem::Conda, "php", "8.5", Some("h1_0"), "pkg:conda/php@8.5?build=h1_0"),
            (Ecosystem::Npm, "@types/node", "1.0.0", None, "pkg:npm/%40types/node@1.0.0"),
            (Ecosystem::Pypi, "anyio", "1!4", None, "pkg:pypi/anyio@1%214"),
            (Ecosystem::Cargo, "toml", "1.0+spec", None, "pkg:cargo/toml@1.0%2Bspec"),
            (Ecosystem::Golang, "golang.org/x/net", "v0.1.0", None, "pkg:golang/golang.org/x/net@v0.1.0"),
        ] {
            let package =
                Package { ecosystem, name: name.into(), version: version.into(), build: build.map(Into::into) };
            assert_eq!(package_url(&package, &inventory), expected);
        }
    }
}
