//! A layer has an entry for each folder above its files, and that entry replaces the lower layers' mode and owner.
//! A component that never set them must not reset `/tmp` or a user's home to 755 and root.

use std::collections::BTreeMap;

use context::Context;
use oci::Image;
use report::{Result, files};
use store::archive::{Archive, Ownership};

use super::component::{self, Layer};
use super::released::ReleasedLayer;
use crate::inventory;

/// What an engine gives a folder that it makes in passing.
const PLAIN: Ownership = Ownership { mode: 0o755, owner: (0, 0) };

/// `layers`, which are the top ones of `image`, with each plain folder as the layers below have it.
pub(super) fn restore_ownership(context: &Context, image: &Image, layers: &[Layer]) -> Result<Vec<Layer>> {
    if image.layers.len() == 1 {
        return Ok(layers.to_vec());
    }
    let path = context.cache.components().join(format!("{}.folders", image.digest.hex()));
    if let Ok(kept) = files::read_json::<Vec<Layer>>(&path)
        && kept.iter().all(|layer| context.cache.blobs().has(layer.digest))
    {
        return Ok(kept);
    }
    let first_own = image.layers.len() - layers.len();
    let mut kept = layers.to_vec();
    let mut lower = BTreeMap::new();
    for (index, folders) in inventory::folders_by_layer(context, image)?.into_iter().enumerate() {
        let mut to_restore = Vec::new();
        for (folder, ownership) in folders {
            match lower.get(&folder) {
                Some(&before) if index >= first_own && ownership == PLAIN && before != PLAIN => {
                    to_restore.push((folder, before));
                }
                _ => {
                    lower.insert(folder, ownership);
                }
            }
        }
        if !to_restore.is_empty() {
            let own = &mut kept[index - first_own];
            let is_compressed = own.digest != own.diff_id;
            *own =
                component::seal(&restored(context, image, index, &to_restore)?, is_compressed, &context.cache.blobs())?;
        }
    }
    files::write_json(&path, &kept)?;
    Ok(kept)
}

/// A folder for which a build could give another layer than `released`, which stands at `index` of `image`.
///
/// A released layer has been through [`restore_ownership`], and does not show which of its folders that changed. So a
/// folder that is not plain is sure only if the layers below are the same as then, or have it the same way today.
pub(super) fn in_doubt(
    context: &Context,
    image: &Image,
    index: usize,
    released: &ReleasedLayer,
) -> Result<Option<String>> {
    if image.layers[..index] == *released.below() || released.below().is_empty() {
        return Ok(None);
    }
    let mut by_layer = inventory::folders_by_layer(context, image)?.into_iter();
    let lower: BTreeMap<String, Ownership> = by_layer.by_ref().take(index).flatten().collect();
    let mut own = by_layer.next().into_iter().flatten();
    let doubtful = own.find(|(folder, ownership)| *ownership != PLAIN && lower.get(folder) != Some(ownership));
    Ok(doubtful.map(|(folder, _)| folder))
}

fn restored(context: &Context, image: &Image, index: usize, folders: &[(String, Ownership)]) -> Result<Archive> {
    let mut unpacked = tempfile::tempfile_in(context.cache.folder())?;
    std::io::copy(&mut image.read_layer(index)?, &mut unpacked)?;
    std::io::Seek::rewind(&mut unpacked)?;
    let mut archive = Archive::default();
    archive.add(unpacked)?;
    for (folder, ownership) in folders {
        archive.set_ownership(folder, *ownership);
    }
    Ok(archive)
}
