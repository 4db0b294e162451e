//! The files that a recording was read from, and what has become of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder;
use crate::input::jfr::{Access, ChunkSpan, File, FileChange, FileLayout, OpenBudget};
use crate::input::{Segment, formats};
use crate::{Error, Result, Task};

/// One of the paths that were opened.
#[derive(Clone)]
pub(super) struct InputPath {
    path: PathBuf,
    /// For a folder, the files in it that are not recordings.
    others: Option<BTreeSet<PathBuf>>,
    members: Vec<FolderFile>,
    /// The errors from files in a folder that could not be read.
    errors: Vec<Error>,
}

#[derive(Clone)]
struct FolderFile {
    file: Arc<File>,
    layout: FileLayout,
    /// The file's contents, if it is in another format. It then has no chunks.
    segments: Vec<Arc<dyn Segment>>,
}

/// How files are to be opened.
pub(super) struct Opener<'a> {
    pub access: Access,
    pub allowance: OpenBudget,
    /// How much may still be kept of the chunks that a JVM has deleted.
    pub retained_bytes: usize,
    pub task: &'a Task,
}

impl Opener<'_> {
    fn open(&mut self, path: &Path) -> Result<FolderFile> {
        let file = Arc::new(File::open(path, self.access, &mut self.allowance, self.task)?);
        let segments = formats::read(&file)?;
        let layout = match segments[..] {
            [_, ..] => FileLayout::default(),
            [] => FileLayout::of(&file, &mut self.allowance, self.task)?,
        };
        Ok(FolderFile { file, layout, segments })
    }

    /// Whether there is room for a deleted file. Once one is refused, so are all older ones.
    fn retains(&mut self, member: &FolderFile) -> bool {
        let bytes = member.layout.files().map(|file| file.length()).sum();
        // Without a private copy it is still open, and so still takes up the JVM's disk.
        let left =
            self.retained_bytes.checked_sub(bytes).filter(|_| !member.file.has_failed_copy());
        self.retained_bytes = left.unwrap_or(0);
        left.is_some()
    }

    fn keep(&mut self, member: &FolderFile) -> FolderFile {
        member.layout.files().for_each(|file| self.allowance.charge(file));
        member.clone()
    }
}

impl FolderFile {
    fn change(&self) -> Option<FileChange> {
        self.file.stamp()?.change_at(self.file.path(), self.layout.is_unfinished)
    }

    fn losses(&self) -> impl Iterator<Item = Error> {
        self.layout.losses.iter().map(|loss| Error::unreadable(self.file.path(), loss))
    }
}

impl InputPath {
    pub fn open(path: &Path, opener: &mut Opener) -> Result<Self> {
        let path = folder::resolve(path)?;
        let others = path.is_dir().then(BTreeSet::new);
        Self { path, others, members: Vec::new(), errors: Vec::new() }.reopen(opener)
    }

    /// Reads only the files that have changed.
    pub fn reopen(&self, opener: &mut Opener) -> Result<Self> {
        if self.others.is_none() {
            let member = match &self.members[..] {
                [member] if member.change().is_none() => opener.keep(member),
                _ => opener.open(&self.path)?,
            };
            return Ok(Self { members: vec![member], ..self.clone() });
        }
        let mut files = BTreeSet::from_iter(folder::files_in(&self.path)?);
        let (mut members, mut others, mut errors) = (Vec::new(), BTreeSet::new(), Vec::new());
        let is_repository = self.members.iter().any(|member| member.layout.is_unfinished);
        for member in self.members.iter().rev() {
            // A JVM deletes the oldest chunks of its repository as it goes.
            let is_kept = match member.change() {
                Some(FileChange::Deleted) => {
                    is_repository && !member.layout.places.is_empty() && opener.retains(member)
                }
                change => change.is_none(),
            };
            if is_kept {
                files.remove(member.file.path());
                members.push(opener.keep(member));
            }
        }
        members.reverse();
        for path in files {
            match folder::is_recording(&path).then(|| opener.open(&path)) {
                Some(Ok(member)) => members.push(member),
                Some(Err(Error::Cancelled)) => return Err(Error::Cancelled),
                failed => {
                    errors.extend(failed.and_then(Result::err));
                    others.insert(path);
                }
            }
        }
        if members.is_empty() {
            let none = || Error::unreadable(&self.path, "it is a folder with no recording in it");
            return Err(errors.into_iter().next().unwrap_or_else(none));
        }
        Ok(Self { path: self.path.clone(), others: Some(others), members, errors })
    }

    /// Fails if there is nothing in it to read.
    pub fn with_chunks(self) -> Result<Self> {
        let loss = self.losses().next().filter(|_| self.places().next().is_none());
        loss.map_or(Ok(self), Err)
    }

    pub fn change(&self) -> Option<FileChange> {
        let mut changes = self.members.iter().map(FolderFile::change);
        let Some(others) = &self.others else { return changes.next().flatten() };
        let Ok(files) = folder::files_in(&self.path) else { return Some(FileChange::Deleted) };
        let known = BTreeSet::from_iter(self.members.iter().map(|member| member.file.path()));
        let mut new = files.iter().filter(|it| !known.contains(&***it) && !others.contains(*it));
        let has_new = new.any(|file| folder::is_recording(file));
        let remaining: Vec<_> = changes.filter(|it| *it != Some(FileChange::Deleted)).collect();
        match (remaining.into_iter().max(), has_new) {
            (None, false) => Some(FileChange::Deleted),
            (change, _) => change.flatten().max(has_new.then_some(FileChange::Grown)),
        }
    }

    pub fn is_live(&self) -> bool {
        self.members.iter().any(|FolderFile { file, layout, .. }| {
            layout.is_unfinished && file.stamp().is_some_and(|stamp| stamp.is_recent())
        })
    }

    pub fn places(&self) -> impl Iterator<Item = &ChunkSpan> {
        self.members.iter().flat_map(|member| &member.layout.places)
    }

    /// The segments that are not chunks.
    pub fn other_segments(&self) -> impl Iterator<Item = Arc<dyn Segment>> {
        self.members.iter().flat_map(|member| member.segments.clone())
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.members
            .iter()
            .flat_map(|it| it.layout.files().chain(it.segments.first().map(|_| &it.file)))
    }

    /// What is missing, apart from what the chunks themselves lack.
    pub fn losses(&self) -> impl Iterator<Item = Error> {
        // Beside the `.part` file of its live chunk, JDK 11 keeps an empty one to reserve the name.
        let is_placeholder = |file: &File| {
            let is_its_part =
                |other: &FolderFile| other.file.path() == file.path().with_extension("part");
            file.length() == 0
                && file.path().extension().is_some_and(|it| it == "jfr")
                && self.members.iter().any(is_its_part)
        };
        let members = self.members.iter().filter(move |member| !is_placeholder(&member.file));
        members.flat_map(FolderFile::losses).chain(self.errors.iter().cloned())
    }
}
