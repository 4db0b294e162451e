//! The window. Its parts read state and send [`Command`]s; jobs compute on other threads.

mod action;
mod bars;
mod capture;
mod command;
mod dialogs;
mod document;
mod focus;
mod history;
mod inbox;
mod investigations;
mod jobs;
mod launch;
mod loading;
mod opened;
mod palette;
mod pane;
mod panes;
mod preferences;
mod recorder;
mod saves;
mod saving;
mod scene;
mod tabs;
mod theme;
mod timeline;
mod top_bar;
mod view;
mod watch;
mod welcome;
mod widgets;
mod window;

pub use self::launch::run;
pub use self::window::App;
