//! Writes the files that the packages derive from the source: `generate FOLDER`.

mod notices;

use std::fs;
use std::path::PathBuf;

use clap_complete::Shell;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder to write to")?);
    fs::create_dir_all(&folder)?;
    clap_mangen::generate_to(debrief::cli::grammar(), &folder)?;
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut debrief::cli::grammar(), "debrief", &folder)?;
    }
    Ok(fs::write(folder.join("THIRD-PARTY-NOTICES.txt"), notices::text()?)?)
}
