//! What appears over the window.

mod all;
mod drops;
mod editor;
mod files;
mod missing;
mod modal;
mod record;

pub use self::all::Dialogs;
pub use self::files::Purpose;
pub use self::missing::Missing;
pub use self::modal::modal;
pub use self::record::RecordForm;
