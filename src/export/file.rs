//! Writes a file whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::store::{is_recording, is_standard_input};

/// Refuses to replace a flight recording, or any of the `inputs` whatever it holds, under any name.
pub fn write_atomically(
    path: &Path,
    inputs: &[PathBuf],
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
    if path.canonicalize().is_ok_and(|it| is_recording(&it)) || is_among(path, inputs) {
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

/// By identity, so that links, other spellings and a redirected standard input all count.
fn is_among(path: &Path, inputs: &[PathBuf]) -> bool {
    let Ok(target) = Handle::from_path(path) else { return false };
    // Opening a pipe again could block for ever.
    let files = inputs.iter().filter(|input| input.is_file()).map(Handle::from_path);
    let standard_input = inputs.iter().any(|input| is_standard_input(input)).then(Handle::stdin);
    files.chain(standard_input).flatten().any(|input| input == target)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_input_is_kept_whatever_its_name_and_contents() {
        let folder = tempfile::tempdir().unwrap();
        let [input, link] = ["packed", "link.html"].map(|name| folder.path().join(name));
        fs::write(&input, "unknown packing").unwrap();
        fs::hard_link(&input, &link).unwrap();
        for path in [&input, &link, &folder.path().join(".").join("packed")] {
            let written = write_atomically(path, std::slice::from_ref(&input), |_| Ok(()));
            assert!(written.is_err(), "{}", path.display());
            assert_eq!(fs::read(path).unwrap(), b"unknown packing");
        }
    }

    #[test]
    fn a_failed_write_leaves_the_earlier_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("graph.svg");
        fs::write(&path, "earlier").unwrap();
        let fail =
            |out: &mut dyn Write| out.write_all(&[0; 1 << 16]).and(Err(io::Error::other("full")));
        assert!(write_atomically(&path, &[], fail).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
