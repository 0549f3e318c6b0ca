//! An image is named by an [`ImageName`], any bytes by their [`Digest`], and a release by a [`Reference`].

mod digest;
mod image;

pub use digest::{Digest, Hasher};
pub use image::{ImageName, Reference};

/// Lets `#[serde(try_from = "String", into = "String")]` use a type's `FromStr` and `Display`.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> std::result::Result<Self, String> {
                text.parse().map_err(|error: report::Error| error.message)
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    };
}
