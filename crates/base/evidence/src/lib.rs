//! The documents that travel beside an image as OCI referrers, so that they never move its digest: the [`sbom`], the
//! scan, two in-toto statements that [`Cosign`] signs, and a [`withdrawal`]. [`make`] writes one, and [`Referrers`]
//! checks them for someone who has nothing but the registry and a [`Trusted`] signer.

pub mod bundle;
mod cosign;
mod referrer;
mod sbom;
mod statements;
mod trust;
pub mod withdrawal;

pub use cosign::{Cosign, Signing};
pub use referrer::{KINDS, Referrers, content_of, document, make, predicate_type, sign};
pub use sbom::sbom;
pub use trust::Trusted;
