use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(feature = "gui")]
    let open_window = debrief::app::run;
    #[cfg(not(feature = "gui"))]
    let open_window = |_: &_| Err("This build has no window.".to_owned());
    debrief::cli::main(open_window)
}
