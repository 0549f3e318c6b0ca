//! The documents that travel beside an image as OCI referrers, so that they never move its digest: the [`sbom`], the
//! scan, and two in-toto statements that [`Cosign`] signs. [`make`] writes one, and [`verify_release`] checks them
//! for someone who has nothing but the registry and a [`Trusted`] signer.

mod cosign;
mod referrer;
mod sbom;
mod statements;
mod trust;

pub use cosign::{Cosign, Signing};
pub use referrer::{KINDS, content_of, document, make, predicate_type, sign};
pub use sbom::sbom;
pub use trust::{Trusted, verify_release};
