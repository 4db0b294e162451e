//! The bars above and below every pane.

mod bookmarks;
mod filter_form;
pub mod notes;
pub mod selection;
pub mod sides;
mod thread_picker;
pub mod top;
