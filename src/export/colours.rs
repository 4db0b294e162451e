//! The colours of the window and of exported flame graphs, and what they mean.

use std::hash::BuildHasher;

use crate::analysis::flame::Label;
use crate::jvm::CodeOrigin;
use crate::model::Activity;
use crate::query::Change;

/// Each colour's name in style sheets, and its light and dark values.
pub const PALETTE: [(&str, [u32; 2]); 31] = [
    ("canvas", [0xffffff, 0x17181c]),
    ("panel", [0xf4f5f7, 0x1e2027]),
    ("control", [0xffffff, 0x23262e]),
    ("hovered", [0xe6e8ed, 0x2f333d]),
    ("line", [0xd6d9e0, 0x33363f]),
    ("text", [0x1c1e24, 0xe2e4e9]),
    ("weak", [0x5e6472, 0x9a9fac]),
    ("accent", [0x1f6fd6, 0x5c9ff2]),
    ("accent-fill", [0xdce9fb, 0x24364f]),
    ("warning", [0x6f4b00, 0xf0c674]),
    ("warning-fill", [0xfdf1d2, 0x3a301a]),
    ("error", [0xb3261e, 0xf28b82]),
    ("cpu", [0x3c9467, 0x5fae85]),
    ("heap", [0x737989, 0x9a9fac]),
    ("pause", [0x8a56d1, 0xb08ae6]),
    ("density", [0x9fb0cf, 0x56678a]),
    ("lit", [0xe0832a, 0xeba55c]),
    ("box-text", [0x16181d, 0x121317]),
    ("grey", [0xc9cdd6, 0x9096a5]),
    ("orange", [0xf7bd7e, 0xe8a25a]),
    ("blue", [0xb4c0f5, 0x94a3e8]),
    ("green", [0x9bd3b1, 0x6db289]),
    ("yellow", [0xe9df8e, 0xd2c66a]),
    ("pink", [0xecb8df, 0xd494c4]),
    ("red", [0xf09295, 0xe8777a]),
    ("teal", [0x8bd5dd, 0x5fbfc9]),
    ("rise", [0xfa9a45, 0xf5913a]),
    ("fall", [0x6ab4f7, 0x52a8f5]),
    ("noise", [0xdcdfe5, 0x868b97]),
    ("rise-text", [0xad4e00, 0xf7a55c]),
    ("fall-text", [0x1263c4, 0x74bbff]),
];

/// Tones are ordered as a legend lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tone {
    rank: u8,
    /// A name in [`PALETTE`].
    pub colour: &'static str,
    /// This is empty for a frame that is not a method.
    pub meaning: &'static str,
}

impl Tone {
    pub const PLAIN: Self = Self::new(0, "grey", "");
    /// Orange and blue stay apart under every common colour blindness.
    pub const CHANGES: [Self; 3] = [
        Self::new(0, "rise", "More"),
        Self::new(1, "fall", "Less"),
        Self::new(2, "noise", "Noise"),
    ];

    const fn new(rank: u8, colour: &'static str, meaning: &'static str) -> Self {
        Self { rank, colour, meaning }
    }

    pub fn of_origin(origin: CodeOrigin) -> Self {
        match origin {
            CodeOrigin::Yours => Self::new(0, "orange", "Your code"),
            CodeOrigin::Library => Self::new(1, "blue", "Libraries"),
            CodeOrigin::Jdk => Self::new(2, "green", "JDK"),
            CodeOrigin::Foreign => Self::new(3, "pink", "C, C++, kernel"),
        }
    }

    pub fn of_activity(activity: Activity) -> Self {
        let colour = match activity {
            Activity::Running => "green",
            Activity::Lock => "red",
            Activity::Wait => "pink",
            Activity::Park => "yellow",
            Activity::Socket => "blue",
            Activity::File => "teal",
            Activity::Holding => "orange",
            Activity::Sleep => "grey",
            Activity::Pinned => "lit",
            Activity::Stall => "accent",
            Activity::Gc => "pause",
            Activity::Safepoint | Activity::Idle | Activity::Unaccounted => "weak",
        };
        Self::new(activity as u8, colour, activity.doing())
    }

    pub fn of_change(change: &Change) -> Self {
        match (change.verdict(), change.direction()) {
            (None, _) => Self::new(3, "noise", "Not comparable"),
            (_, 1) => Self::CHANGES[0],
            (_, -1) => Self::CHANGES[1],
            _ => Self::CHANGES[2],
        }
    }
}

/// How much the noise colour veils a change. The more of its frame changed, the less it does.
pub fn veil_percent(change: &Change) -> u8 {
    let [baseline, current] = change.values();
    match change.direction() {
        0 => 0,
        _ => (55.0 * (1.0 - change.difference().abs() / baseline.max(current))) as u8,
    }
}

/// A slight shade by name tells neighbours apart, and stays the same wherever a method is.
pub fn opacity_percent(label: &Label) -> u64 {
    100 - foldhash::quality::FixedState::default().hash_one(label.name().as_bytes()) % 4 * 5
}
