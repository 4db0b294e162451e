//! The bars above and below every pane.

mod bookmarks;
mod filter_form;
pub(crate) mod selection;
mod thread_picker;
