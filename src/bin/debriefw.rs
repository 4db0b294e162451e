//! `debrief` for a double-click on Windows, where a console program would bring up a console.

#![windows_subsystem = "windows"]

fn main() -> std::process::ExitCode {
    debrief::cli::main(|launch| {
        debrief::app::run(launch).inspect_err(|why| {
            // Without a console, nothing that is printed would be seen.
            rfd::MessageDialog::new().set_title("Debrief").set_description(why).show();
        })
    })
}
