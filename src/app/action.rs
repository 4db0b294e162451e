//! Everything that a menu, a button or a key can ask for, each with its one label and its keys.

use egui::{Key, KeyboardShortcut, Modifiers, Ui};

use crate::analysis::flame::StepKind;
use crate::app::Pane;
use crate::export::stacks::StackFormat;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Open,
    OpenPath,
    CloseTab,
    NextTab,
    PreviousTab,
    Quit,
    Keys,
    ToggleDetails,
    Back,
    Forward,
    TypeRange,
    PickThreads,
    ClearSelection,
    ZoomToRange,
    ShowAllTime,
    Search,
    Invert,
    ZoomToFrame,
    ResetZoom,
    Keep,
    Exclude,
    Step(StepKind),
    CopyName,
    CopyStack,
    CopyMethodFilter,
    Show(Pane),
    Meanwhile,
    Explain,
    TimeMethod,
    OpenInEditor,
    ExportCsv,
    EditorSettings,
    Compare,
    CompareRanges,
    Swap,
    SideBySide,
    StopComparing,
    Export(StackFormat),
    ExportJson,
    CopyPicture,
    SavePicture,
    SaveInvestigation,
    Bookmark,
    Record,
    RecordAgain,
    Reload,
    Palette,
    OpenFolder,
    RevealSecrets,
    CopyReport,
    SwitchTheme,
}

impl Action {
    pub const WINDOW: &[Self] = &[
        Self::Open,
        Self::OpenPath,
        Self::OpenFolder,
        Self::Reload,
        Self::Record,
        Self::RecordAgain,
        Self::SaveInvestigation,
        Self::Palette,
        Self::CloseTab,
        Self::NextTab,
        Self::PreviousTab,
        Self::ToggleDetails,
        Self::RevealSecrets,
        Self::SwitchTheme,
        Self::EditorSettings,
        Self::Keys,
        Self::Quit,
    ];
    pub const SELECTION: &[Self] = &[
        Self::Back,
        Self::Forward,
        Self::TypeRange,
        Self::PickThreads,
        Self::ClearSelection,
        Self::Bookmark,
        Self::ZoomToRange,
        Self::ShowAllTime,
    ];
    pub const COMPARING: &[Self] =
        &[Self::Compare, Self::CompareRanges, Self::Swap, Self::SideBySide, Self::StopComparing];
    pub const GRAPH: &[Self] = &[Self::Search, Self::Invert, Self::ZoomToFrame, Self::ResetZoom];
    pub const FILTERS: &[Self] = &[Self::Keep, Self::Exclude];
    pub const STEPS: &[Self] = &[
        Self::Step(StepKind::Focus),
        Self::Step(StepKind::Callers),
        Self::Step(StepKind::Merge),
        Self::Step(StepKind::CollapseRecursion),
        Self::Step(StepKind::Hide),
    ];
    pub const COPIES: &[Self] = &[Self::CopyName, Self::CopyStack, Self::CopyMethodFilter];

    pub const METHOD: &[Self] = &[Self::TimeMethod, Self::OpenInEditor];
    pub const ROW: &[Self] = &[Self::Meanwhile, Self::Explain];
    pub const EXPORTS: &[Self] = &[
        Self::ExportCsv,
        Self::ExportJson,
        Self::CopyPicture,
        Self::SavePicture,
        Self::CopyReport,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        [
            Self::WINDOW,
            Self::SELECTION,
            Self::COMPARING,
            Self::GRAPH,
            Self::FILTERS,
            Self::STEPS,
            Self::COPIES,
            Self::METHOD,
            Self::ROW,
            Self::EXPORTS,
        ]
        .into_iter()
        .flatten()
        .copied()
        .chain(Pane::ALL.map(Self::Show))
        .chain(StackFormat::ALL.map(Self::Export))
    }

    pub fn label(self) -> &'static str {
        self.definition().0
    }

    /// Actions without a shortcut are reached through the menus and the palette.
    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        self.definition().1.map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    pub fn shortcut_text(self, ui: &Ui) -> String {
        let text = self.shortcut().map(|keys| ui.format_shortcut(&keys)).unwrap_or_default();
        text.replace("Questionmark", "?")
            .replace("Left", "←")
            .replace("Right", "→")
            .replace("Escape", "Esc")
    }

    /// Its label and keys, for a tooltip.
    pub fn hint(self, ui: &Ui) -> String {
        format!("{}   {}", self.label(), self.shortcut_text(ui))
    }

    fn definition(self) -> (&'static str, Option<(Modifiers, Key)>) {
        const NONE: Modifiers = Modifiers::NONE;
        const SHIFT: Modifiers = Modifiers::SHIFT;
        const COMMAND: Modifiers = Modifiers::COMMAND;
        let (label, modifiers, key) = match self {
            Self::Export(format) => return (format.title(), None),
            Self::ExportJson => return ("Export the table as JSON…", None),
            Self::SwitchTheme => return ("Switch between the light and dark themes", None),
            Self::CopyReport => return ("Copy the overview as Markdown", None),
            Self::RevealSecrets => return ("Reveal or mask secrets", None),
            Self::SavePicture => return ("Save the pane as PNG…", None),
            Self::CopyPicture => ("Copy a picture of the pane", COMMAND, Key::P),
            Self::SaveInvestigation => ("Save the investigation…", COMMAND | SHIFT, Key::S),
            Self::Bookmark => ("Bookmark this view…", NONE, Key::K),
            Self::Record => ("Record…", COMMAND, Key::R),
            Self::RecordAgain => ("Record again and compare", COMMAND | SHIFT, Key::R),
            Self::Reload => ("Reload", NONE, Key::F5),
            Self::Palette => ("Find anything…", COMMAND, Key::K),
            Self::OpenFolder => ("Open a folder…", COMMAND | SHIFT, Key::O),
            Self::Open => ("Open…", COMMAND, Key::O),
            Self::OpenPath => ("Open by path…", COMMAND, Key::L),
            Self::CloseTab => ("Close recording", COMMAND, Key::W),
            Self::NextTab => ("Next recording", COMMAND, Key::PageDown),
            Self::PreviousTab => ("Previous recording", COMMAND, Key::PageUp),
            Self::Quit => ("Quit", COMMAND, Key::Q),
            Self::Keys => ("Keys and gestures", NONE, Key::Questionmark),
            Self::ToggleDetails => ("Show or hide details", COMMAND, Key::D),
            Self::Back => ("Back", Modifiers::ALT, Key::ArrowLeft),
            Self::Forward => ("Forward", Modifiers::ALT, Key::ArrowRight),
            Self::TypeRange => ("Type a time range…", NONE, Key::G),
            Self::PickThreads => ("Choose threads…", NONE, Key::T),
            Self::ClearSelection => ("Clear the selection", NONE, Key::X),
            Self::ZoomToRange => ("Zoom the timeline to the range", NONE, Key::Z),
            Self::ShowAllTime => ("Zoom the timeline out", SHIFT, Key::Z),
            Self::Search => ("Search", COMMAND, Key::F),
            Self::Invert => ("Invert the graph", NONE, Key::I),
            Self::ZoomToFrame => ("Zoom to the frame", NONE, Key::Space),
            Self::ResetZoom => ("Zoom the graph out", NONE, Key::Escape),
            Self::Keep => ("Filter to it", NONE, Key::Enter),
            Self::Exclude => ("Filter it out", SHIFT, Key::Enter),
            Self::Step(StepKind::Focus) => ("Focus on the method", NONE, Key::F),
            Self::Step(StepKind::Callers) => ("Show its callers", NONE, Key::C),
            Self::Step(StepKind::Merge) => ("Merge it into its callers", NONE, Key::M),
            Self::Step(StepKind::CollapseRecursion) => ("Collapse its recursion", NONE, Key::R),
            Self::Step(StepKind::Hide) => ("Hide its stacks", NONE, Key::H),
            Self::Show(pane) => (pane.title(), NONE, pane.key()),
            Self::Compare => ("Compare with a baseline…", COMMAND, Key::B),
            Self::CompareRanges => ("Compare two ranges", SHIFT, Key::R),
            Self::Swap => ("Swap the sides", NONE, Key::B),
            Self::SideBySide => ("Side by side, or the difference", NONE, Key::V),
            Self::StopComparing => ("Stop comparing", SHIFT, Key::B),
            Self::Meanwhile => ("Show what ran meanwhile", SHIFT, Key::M),
            Self::Explain => ("Explain where its time went", SHIFT, Key::E),
            Self::TimeMethod => ("Time this method…", SHIFT, Key::T),
            Self::OpenInEditor => ("Open in editor", NONE, Key::E),
            Self::ExportCsv => ("Export the table as CSV…", COMMAND, Key::S),
            Self::EditorSettings => ("Source folders and editor…", COMMAND, Key::Comma),
            Self::CopyName => ("Copy name", COMMAND, Key::C),
            Self::CopyStack => ("Copy stack trace", COMMAND | SHIFT, Key::C),
            Self::CopyMethodFilter => ("Copy JDK method filter", SHIFT, Key::C),
        };
        (label, Some((modifiers, key)))
    }
}
