//! Replays what was recorded on a Mac, on any OS. `scripts/macos-replay` runs it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use deskhand_macos::{datasets, recording};
use deskhand_protocol::{Error, Result};

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1).map(PathBuf::from) else {
        eprintln!("Name a self-test's folder, one of its recordings, or a folder of data sets.");
        return ExitCode::from(2);
    };
    let recordings = if path.is_file() { vec![path.clone()] } else { recording::files(&path) };
    let faults =
        if recordings.is_empty() { data_sets(&path) } else { recordings.iter().map(|file| one(file)).sum() };
    match faults {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{}", error.message);
            ExitCode::from(2)
        }
    }
}

fn one(file: &Path) -> Result<usize> {
    let replay = recording::replay(file)?;
    println!("{}\n{}", file.display(), replay.story.join("\n"));
    println!(
        "{} decisions were made again, and {} came out differently.",
        replay.compared, replay.differences
    );
    Ok(replay.differences)
}

fn data_sets(folder: &Path) -> Result<usize> {
    let found = datasets::replay(folder)?;
    if found.windows + found.trees == 0 {
        return Err(Error::invalid(format!("{} holds no recording and no data set.", folder.display())));
    }
    println!("{}\n", found.lines.join("\n"));
    for fault in &found.faults {
        println!("FAULT  {fault}");
    }
    let (windows, labelled, trees, faults) = (found.windows, found.labelled, found.trees, found.faults.len());
    println!(
        "{windows} windows, {labelled} of them with an expected class, and {trees} trees: {faults} faults."
    );
    Ok(faults)
}
