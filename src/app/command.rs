//! How the parts of the window ask for a change. Changes show on the next frame, so the order in
//! which parts are drawn cannot make them disagree.

use std::io;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{
    Button, Context, Event, Id, Key, KeyboardShortcut, Modifiers, PointerButton, Response, Ui,
};

use crate::analysis::flame::Label;
use crate::app::{Action, LoadRequest, OpenRecording, Preferences, Side, ViewChange};
use crate::model::TimeRange;
use crate::store::Method;
use crate::target::StartedRecording;
use crate::{Error, Result, Task};

pub enum Command {
    Act(Action),
    /// Opens recordings in a new tab.
    Load(LoadRequest),
    /// Adds runs to the comparison in the active tab.
    Add(LoadRequest),
    /// Asks for files to add.
    ChooseRuns(Side),
    Activate(usize),
    Close(usize),
    Prefer(Preferences),
    Copy(String),
    /// Shows a message for a moment.
    Tell(String),
    Change(ViewChange),
    /// Shows a range while it is being dragged, without an entry in the history.
    Preview(Option<(Side, TimeRange)>),
    /// Highlights the frame that these labels lead to.
    Highlight(Vec<Label>),
    Paste(String),
    /// Offers the JVM options that measure these methods.
    Measure(Vec<Arc<Method>>),
    Edit(Arc<Method>, Option<u32>),
    /// Asks where to save.
    Save(Saving),
    SaveAs(PathBuf, Saving),
    /// Starts the job. The recording, if any, is the baseline for its result.
    Record(RecordingJob, Option<Arc<OpenRecording>>),
    /// Opens the form for recording, set to time these methods.
    RecordTiming(Vec<Arc<Method>>),
    /// Asks for a recording that has moved.
    Locate,
    Located(PathBuf),
    /// Shows an error under a title.
    Report(&'static str, Error),
}

impl Command {
    pub fn open(path: PathBuf) -> Self {
        Self::Load(LoadRequest::new([(Side::Current, path)]))
    }
}

impl Action {
    pub fn menu_item(self, ui: &mut Ui, is_enabled: bool, commands: &mut Vec<Command>) -> Response {
        let button = Button::new(self.label()).shortcut_text(self.shortcut_text(ui));
        self.send_if_clicked(ui.add_enabled(is_enabled, button), commands)
    }

    /// A button with a briefer label than the action's own.
    pub fn button(self, ui: &mut Ui, label: &str, commands: &mut Vec<Command>) -> Response {
        self.send_if_clicked(ui.button(label).on_hover_text(self.hint(ui)), commands)
    }

    pub fn send_if_clicked(self, response: Response, commands: &mut Vec<Command>) -> Response {
        if response.clicked() {
            commands.push(Command::Act(self));
        }
        response
    }
}

/// The id that has the keyboard focus when the pane's graph or table does.
pub fn pane_id() -> Id {
    Id::unique("pane")
}

/// Whether plain keys are shortcuts just now, rather than input for a field, menu or dialog.
pub fn are_keys_free(ctx: &Context) -> bool {
    !ctx.text_edit_focused()
        && !egui::Popup::is_any_open(ctx)
        && ctx.memory(|memory| memory.top_modal_layer().is_none())
}

/// Whether arrows, Enter and Space go to the pane, rather than to a focused button.
pub fn has_pane_keys(ctx: &Context) -> bool {
    are_keys_free(ctx) && ctx.memory(|memory| memory.focused().is_none_or(|id| id == pane_id()))
}

/// What keys and extra mouse buttons ask for.
pub fn from_input(ctx: &Context) -> Vec<Command> {
    // Escape takes the focus from a field before we see it, and should do nothing else then.
    let was_typing =
        ctx.data_mut(|data| data.remove_temp(Id::unique("was typing"))).unwrap_or(false);
    let is_typing = ctx.text_edit_focused();
    ctx.data_mut(|data| data.insert_temp(Id::unique("was typing"), is_typing));
    let (is_free, has_pane_keys) = (are_keys_free(ctx), has_pane_keys(ctx));
    let is_available = |shortcut: KeyboardShortcut| match shortcut {
        shortcut if shortcut.modifiers.command && shortcut.logical_key != Key::C => true,
        shortcut if shortcut.logical_key == Key::Escape => is_free && !was_typing,
        shortcut if matches!(shortcut.logical_key, Key::Enter | Key::Space) => has_pane_keys,
        _ => is_free,
    };
    let action_for = |key, modifiers: Modifiers| match key {
        Key::Z if modifiers.command => {
            is_free.then_some(if modifiers.shift { Action::Forward } else { Action::Back })
        }
        // Which modifiers it takes depends on the keyboard's layout.
        Key::Questionmark => is_free.then_some(Action::Keys),
        _ => Action::all().find(|action| {
            action.shortcut().is_some_and(|it| {
                it.logical_key == key && modifiers.matches_exact(it.modifiers) && is_available(it)
            })
        }),
    };
    ctx.input_mut(|input| {
        let (mut commands, shift) = (Vec::new(), input.modifiers.shift);
        input.events.retain(|event| {
            let action = match *event {
                Event::Key { key, modifiers, pressed: true, .. } => action_for(key, modifiers),
                Event::Copy if is_free => {
                    Some(if shift { Action::CopyStack } else { Action::CopyName })
                }
                Event::PointerButton { button: PointerButton::Extra1, pressed: true, .. } => {
                    Some(Action::Back)
                }
                Event::PointerButton { button: PointerButton::Extra2, pressed: true, .. } => {
                    Some(Action::Forward)
                }
                Event::Paste(ref text) if is_free => {
                    commands.push(Command::Paste(text.clone()));
                    None
                }
                _ => None,
            };
            commands.extend(action.map(Command::Act));
            // The timeline also needs Escape, to call off a drag.
            action.is_none_or(|action| action == Action::ResetZoom)
        });
        commands
    })
}

/// Work with `jcmd` that leads to a recording.
pub enum RecordingJob {
    Start(Box<dyn FnOnce() -> Result<StartedRecording> + Send>),
    Dump(Box<dyn FnOnce() -> Result<PathBuf> + Send>),
}

/// Writes a file's contents, given its path.
type SaveWriter = dyn FnOnce(&Path, &Task, &mut dyn Write) -> io::Result<Remarks> + Send;

/// What the user should hear of a file that has been written.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    /// What the file should have held and does not.
    pub losses: Vec<String>,
}

pub struct Saving {
    pub title: &'static str,
    pub stem: String,
    pub extension: &'static str,
    pub write: Box<SaveWriter>,
}
