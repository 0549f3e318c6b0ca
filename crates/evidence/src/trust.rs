//! The signer that a reader trusts.

use catalog::Signer;
use serde::{Deserialize, Serialize};

use crate::cosign;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trusted {
    /// PEM.
    Key(String),
    /// A GitHub workflow, as its keyless certificate names it.
    Identity(String),
}

impl Trusted {
    pub fn is(&self, signer: &Signer) -> bool {
        match (self, signer) {
            (Self::Key(trusted), Signer::Key { public_key }) => {
                trusted.split_whitespace().collect::<String>() == public_key.split_whitespace().collect::<String>()
            }
            (Self::Identity(trusted), Signer::Keyless { identity, issuer }) => {
                trusted == identity && issuer == cosign::WORKFLOW_ISSUER
            }
            _ => false,
        }
    }
}
