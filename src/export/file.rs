//! Writes a file whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

/// Refuses to replace a flight recording, under any name.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let write_to = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    // A device or pipe, such as /dev/stdout, can only be written in place.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return write_to(&File::options().write(true).open(path)?);
    }
    if is_recording(path) {
        return Err(io::Error::other("it is a flight recording, and would be lost"));
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(Path::new("."));
    // Made as any new file is, since the usual temporary file is private to its owner.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    write_to(draft.as_file())?;
    if let Ok(replaced) = path.metadata() {
        draft.as_file().set_permissions(replaced.permissions())?;
    }
    draft.persist(&path).map(drop).map_err(|error| error.error)
}

/// One that is compressed, or that a running JVM has yet to fill, is known only by its name.
fn is_recording(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let endings = [".jfr", ".jfr.gz", ".jfr.zip", ".jfr.lz4", ".jfr.zst"];
    let mut start = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    endings.iter().any(|ending| name.ends_with(ending)) || (read.is_ok() && &start == b"FLR\0")
}
