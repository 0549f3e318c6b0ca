//! An image is named by an [`ImageName`], any bytes by their [`Digest`], a release by a [`Reference`], and what
//! it runs on by a [`Platform`].

mod digest;
mod image;
mod platform;

pub use digest::{Digest, Hasher};
pub use image::{ImageName, Reference};
pub use platform::Platform;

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
