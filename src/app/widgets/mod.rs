//! Small pieces that several parts of the window use.

mod basic;
mod change;
mod chip;
mod histogram;
mod icon;
mod lists;
pub(crate) mod notes;
mod path_field;
pub(crate) mod table;
mod toast;

pub use self::basic::{
    capitalised, card, claim_arrow_keys, copyable, dropdown, dropdown_button, form,
    handle_search_keys, is_submitted, one_line, paint_line, primary_button, scroll_bar, section,
    text_field, width_less,
};
pub use self::change::{change_colour, change_rows, figures};
pub use self::chip::Chip;
pub use self::histogram::histogram;
pub use self::icon::Icon;
pub use self::lists::{bar_row, figure_row, legend_entry, list, share_row, stack, titles};
pub use self::path_field::{PathField, typed_path};
pub use self::toast::Toast;
