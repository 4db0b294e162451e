//! Keeps the recordings of an investigation that could not be read again from where they came.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Task;
use crate::export::write_atomically;
use crate::input::jfr::{Access, is_standard_input};
use crate::session::investigation::{Fingerprint, SavedRecording};
use crate::store::Recording;

impl SavedRecording {
    /// If its path no longer leads to `recording`, copies that to a folder beside the
    /// `investigation` and names the copy instead. Returns the folder if so.
    pub fn keep(
        &mut self,
        recording: &Recording,
        investigation: &Path,
        task: &Task,
    ) -> io::Result<Option<PathBuf>> {
        if self.will_last(recording) {
            return Ok(None);
        }
        // In a folder of their own, the copies join no folder of files that is opened as one.
        let folder = investigation.with_extension("recordings");
        let is_new = !folder.exists();
        fs::create_dir_all(&folder)?;
        self.path = self.copy(recording, &folder, task).inspect_err(|_| {
            if is_new {
                let _ = fs::remove_dir(&folder);
            }
        })?;
        Ok(Some(folder))
    }

    fn will_last(&self, recording: &Recording) -> bool {
        // A live recording is about to change, and a JVM deletes its repository when it ends.
        !is_standard_input(&self.path)
            && !recording.is_live()
            && recording.has_all_its_files()
            && recording.change_on_disk().is_none()
    }

    /// An earlier save's copy of the same recording is used again, and no other file is replaced.
    fn copy(&self, recording: &Recording, folder: &Path, task: &Task) -> io::Result<PathBuf> {
        let stem = super::stem(&self.path);
        let mut path = folder.join(format!("{stem}-1.jfr"));
        for number in 2.. {
            if !path.exists() {
                break;
            }
            let found = Recording::open(&[&path], Access::Lasting, &Task::default());
            if found.is_ok_and(|found| Fingerprint::of(&found) == Fingerprint::of(recording)) {
                return Ok(path);
            }
            path.set_file_name(format!("{stem}-{number}.jfr"));
        }
        write_atomically(&path, &[], |out| recording.copy_to(out, task)).map(|()| path)
    }
}
