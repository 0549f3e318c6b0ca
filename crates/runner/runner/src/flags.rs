//! The limits that both programs give a container.

#[derive(clap::Args, Clone)]
pub struct Limits {
    /// The container's memory, such as `512m`; `0` for no limit
    #[arg(long, value_name = "SIZE", default_value = "8g", value_parser = parse_size)]
    memory: u64,
    /// The container's processes and threads; `0` for the engine's own limit
    #[arg(long, value_name = "COUNT", default_value_t = 2048)]
    pids_limit: u32,
}

impl Limits {
    /// In bytes.
    pub fn memory(&self) -> Option<u64> {
        (self.memory > 0).then_some(self.memory)
    }

    pub fn processes(&self) -> Option<u32> {
        (self.pids_limit > 0).then_some(self.pids_limit)
    }

    /// The flags that give these limits, whatever the defaults of a later version are.
    pub fn flags(&self) -> [String; 2] {
        [format!("--memory={}", self.memory), format!("--pids-limit={}", self.pids_limit)]
    }
}

/// In bytes. `8g`, `8gb` and `8GiB` are the same.
fn parse_size(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "write a whole number with `k`, `m` or `g`, such as `512m`";
    let text = text.to_lowercase();
    let unit_start = text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len());
    let (digits, unit) = text.split_at(unit_start);
    let factor: u64 = match unit.trim_end_matches("ib").trim_end_matches('b') {
        "" => 1,
        "k" => 1 << 10,
        "m" => 1 << 20,
        "g" => 1 << 30,
        _ => return Err(EXPECTED),
    };
    let number: u64 = digits.parse().map_err(|_| EXPECTED)?;
    number.checked_mul(factor).ok_or(EXPECTED)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_binary_and_whole() {
        for (text, bytes) in
            [("0", 0), ("7", 7), ("2K", 2048), ("512m", 512 << 20), ("8GiB", 8 << 30), ("1gb", 1 << 30)]
        {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["1.5g", "g", "99999999999g"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
