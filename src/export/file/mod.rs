//! Writes a file whole or not at all.

mod draft;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use self::draft::Draft;
use crate::input::jfr::is_standard_input;
use crate::store::is_recording;

/// Linux follows no more links than this.
const MOST_LINKS: usize = 40;

/// Refuses to replace a read-only file, a flight recording, or any of the `inputs` whatever it
/// holds, under any name. A device, a pipe or an open descriptor is written in place.
pub fn write_atomically<T>(
    path: &Path,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    let write_to = |file: &mut dyn Write| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|value| out.flush().map(|()| value))
    };
    let holds_recording = || path.canonicalize().is_ok_and(|it| is_recording(&it));
    if path.is_file() && (holds_recording() || is_among(path, inputs)) {
        return Err(io::Error::other("it is a flight recording, and would be lost"));
    }
    match Target::of(path)? {
        // Opening these again would lose the shell's place in the file.
        Target::Descriptor(number) if number == "1" => write_to(&mut io::stdout().lock()),
        Target::Descriptor(number) if number == "2" => write_to(&mut io::stderr().lock()),
        Target::Descriptor(_) => write_to(&mut File::options().append(true).open(path)?),
        Target::Device => write_to(&mut File::options().write(true).open(path)?),
        Target::File(path) if is_read_only(&path) => Err(io::Error::other("it is read-only")),
        Target::File(path) => {
            let mut draft = Draft::beside(&path)?;
            let value = write_to(&mut draft)?;
            draft.replace(&path).map(|()| value)
        }
    }
}

/// What a path leads to, once its links are followed.
enum Target {
    /// A descriptor that this process has open, such as `/dev/stdout`, whatever is behind it.
    Descriptor(OsString),
    /// A device or a pipe.
    Device,
    /// A file, which need not exist yet.
    File(PathBuf),
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        let descriptors = Path::new("/dev/fd").canonicalize().ok();
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let folder = path.parent().unwrap_or(&path);
            if descriptors.is_some() && folder.canonicalize().ok() == descriptors {
                return Ok(Self::Descriptor(path.file_name().unwrap_or_default().to_owned()));
            }
            match path.read_link() {
                Ok(next) => path = folder.join(next),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Device),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("its links lead in a circle"))
    }
}

/// Renaming over a file asks only for its folder's permission.
fn is_read_only(path: &Path) -> bool {
    let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    path.metadata().is_ok_and(|metadata| {
        metadata.permissions().readonly()
            || File::options().write(true).open(path).is_err_and(is_denied)
    })
}

/// Compares files by identity, so links, other spellings and a redirected standard input all count.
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
        let fail = |out: &mut dyn Write| {
            out.write_all(&[0; 1 << 16]).and(Err::<(), _>(io::Error::other("full")))
        };
        assert!(write_atomically(&path, &[], fail).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
