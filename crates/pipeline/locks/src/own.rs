//! The locks that the program carries, for a root that has none of that name.

pub struct Own {
    pub name: &'static str,
    pub pins: &'static str,
    pub lock: &'static str,
}

macro_rules! own {
    ($name:literal) => {
        Own {
            name: $name,
            pins: include_str!(concat!("../../../../locks/", $name, "/pins.toml")),
            lock: include_str!(concat!("../../../../locks/", $name, "/lock.toml")),
        }
    };
}

pub const OWN: [Own; 4] = [own!("resolvers"), own!("scanner"), own!("signer"), own!("uv")];

/// Whether a root's lock of this name would take the place of one of the program's tools.
pub fn is_reserved(name: &str) -> bool {
    OWN.iter().any(|own| own.name == name)
}
