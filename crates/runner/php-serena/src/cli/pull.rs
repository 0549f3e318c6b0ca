//! `php-serena pull`.

use std::process::ExitCode;

use report::Result;
use runner::pull::Terms;

use crate::image;

#[derive(clap::Args)]
pub struct Pull {
    #[command(flatten)]
    image: image::Choice,
    #[command(flatten)]
    terms: Terms,
}

impl Pull {
    pub fn run(self) -> Result<ExitCode> {
        let offer = self.terms.offer(&self.image.resolve()?)?;
        image::refuse_other_server(&offer.wanted)?;
        runner::print(offer.take(None)?.wanted);
        Ok(ExitCode::SUCCESS)
    }
}
