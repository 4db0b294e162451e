//! Passes files to the window that this user already has on this display.
//!
//! The process that holds a lock file listens on the socket beside it. The system frees the lock
//! however that process ends, so whoever gets it next knows that the socket is stale.

use std::ffi::OsString;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::cli::Launch;
use crate::platform;
use crate::platform::{UnixListener, UnixStream};

/// How long to wait for a window that is still starting. A suspended one never answers.
const PATIENCE: Duration = Duration::from_secs(10);
const ACCEPTED: [u8; 1] = *b"\n";

/// The paths, baseline and runs. Unlike a `PathBuf`, an `OsString` serialises even if not Unicode.
type Message = [Vec<OsString>; 3];

pub enum Role {
    /// The running window has taken the files.
    HandedOver,
    /// This window is to take the files of later processes.
    First(Listener),
    /// This window neither hands over files nor takes any.
    Apart,
}

pub struct Listener {
    socket: UnixListener,
    _lock: File,
}

pub fn negotiate(launch: &Launch) -> Role {
    if launch.wants_new_window {
        return Role::Apart;
    }
    // Whatever goes wrong, a window of our own still shows the files.
    address().and_then(|address| negotiate_at(&address, launch)).unwrap_or(Role::Apart)
}

fn address() -> io::Result<PathBuf> {
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    let parent = runtime.filter(|it| it.is_absolute()).or_else(|| eframe::storage_dir("debrief"));
    let folder = parent.ok_or(io::ErrorKind::NotFound)?.join("debrief-windows");
    fs::create_dir_all(&folder)?;
    platform::make_private(&folder)?;
    let display = ["DISPLAY", "WAYLAND_DISPLAY", "SESSIONNAME"].map(std::env::var_os);
    // The name is hashed, because a socket's whole path must fit in about 100 bytes.
    let name =
        BuildHasherDefault::<DefaultHasher>::new().hash_one((env!("CARGO_PKG_VERSION"), display));
    Ok(folder.join(format!("{name:x}")))
}

fn negotiate_at(address: &Path, launch: &Launch) -> io::Result<Role> {
    let lock = File::options()
        .create(true)
        .append(true)
        .read(true)
        .open(address.with_extension("lock"))?;
    // The lock's holder may be just about to listen, or to exit.
    for _ in 0..20 {
        if lock.try_lock().is_ok() {
            let _ = fs::remove_file(address);
            return Ok(Role::First(Listener { socket: UnixListener::bind(address)?, _lock: lock }));
        }
        let Some(message) = message(launch) else { break };
        if let Ok(mut stream) = UnixStream::connect(address) {
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.set_write_timeout(Some(PATIENCE))?;
            writeln!(stream, "{}", serde_json::to_string(&message)?)?;
            return stream.read_exact(&mut [0; ACCEPTED.len()]).map(|()| Role::HandedOver);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(Role::Apart)
}

/// Returns `None` if there is nothing to open, or something that only this process can read.
fn message(Launch { paths, baseline, runs, .. }: &Launch) -> Option<Message> {
    let shared = |paths: &[PathBuf]| -> Option<Vec<_>> {
        paths.iter().map(|path| shared_path(path).map(OsString::from)).collect()
    };
    Some([shared(paths).filter(|it| !it.is_empty())?, shared(baseline)?, shared(runs)?])
}

/// The path by which another process finds the same file.
fn shared_path(path: &Path) -> Option<PathBuf> {
    let absolute = std::path::absolute(path).ok()?;
    let is_descriptor = crate::store::is_standard_input(path)
        || ["/dev/stdin", "/dev/fd", "/proc/self"].iter().any(|it| absolute.starts_with(it));
    let is_stream = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    (!is_descriptor && !is_stream).then_some(absolute)
}

impl Listener {
    /// Listens until the process ends.
    pub fn serve(self, open: impl Fn(Launch) + Send + 'static) {
        std::thread::spawn(move || self.launches().for_each(open));
    }

    fn launches(&self) -> impl Iterator<Item = Launch> {
        self.socket.incoming().map_while(Result::ok).filter_map(|stream| receive(stream).ok())
    }
}

fn receive(mut stream: UnixStream) -> io::Result<Launch> {
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut line = String::new();
    BufReader::new(&mut stream).read_line(&mut line)?;
    let message: Message = serde_json::from_str(&line)?;
    // This fails if the sender has given up, and so shows the files itself.
    stream.write_all(&ACCEPTED)?;
    let [paths, baseline, runs] = message.map(|it| it.into_iter().map(PathBuf::from).collect());
    Ok(Launch { paths, baseline, runs, ..Launch::default() })
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStringExt;
    use std::sync::mpsc::{Receiver, channel};

    use super::*;

    fn opening(path: impl Into<PathBuf>) -> Launch {
        Launch { paths: vec![path.into()], ..Launch::default() }
    }

    fn first_window(address: &Path) -> Receiver<Launch> {
        let Ok(Role::First(listener)) = negotiate_at(address, &opening("first.jfr")) else {
            panic!("the address is taken")
        };
        let (sender, arrivals) = channel();
        listener.serve(move |launch| sender.send(launch).unwrap());
        arrivals
    }

    #[test]
    fn paths_arrive_absolute_and_intact_despite_a_stale_socket_and_nonsense() {
        let folder = tempfile::tempdir().unwrap();
        let address = folder.path().join("window");
        drop(UnixListener::bind(&address).unwrap());
        let arrivals = first_window(&address);
        writeln!(UnixStream::connect(&address).unwrap(), "nonsense").unwrap();

        let name = OsString::from_vec(b"caf\xe9\n.jfr".to_vec());
        let launch = Launch { baseline: vec!["/before.jfr".into()], ..opening(&name) };
        assert!(matches!(negotiate_at(&address, &launch), Ok(Role::HandedOver)));
        let arrived = arrivals.recv().unwrap();
        assert_eq!(arrived.paths, [std::env::current_dir().unwrap().join(name)]);
        assert_eq!((arrived.baseline, arrived.runs), (launch.baseline, Vec::new()));
    }

    #[test]
    fn streams_and_empty_launches_get_their_own_window() {
        let folder = tempfile::tempdir().unwrap();
        let (address, pipe) = (folder.path().join("window"), folder.path().join("pipe"));
        let _arrivals = first_window(&address);
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let piped_baseline = Launch { baseline: vec![pipe.clone()], ..opening("after.jfr") };
        let streams = ["-".into(), "/dev/stdin".into(), "/dev/fd/63".into(), pipe].map(opening);
        for launch in streams.into_iter().chain([piped_baseline, Launch::default()]) {
            let role = negotiate_at(&address, &launch);
            assert!(matches!(role, Ok(Role::Apart)), "{:?}", launch.paths);
        }
    }
}
