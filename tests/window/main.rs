//! The window, used as a person would use it.

mod changing;
mod comparing;
mod driver;
mod events;
mod flame;
mod investigations;
mod opening;
mod overview;
#[cfg(target_os = "linux")]
mod packages;
mod panes;
#[cfg(target_os = "linux")]
mod real;
mod recording;
mod selection;
mod sizes;
mod snapshots;
mod tables;
#[path = "../shared/ticker.rs"]
mod ticker;

/// The sum of the first column of `hot-methods`: the weight that the command line finds.
fn command_line_total(recording: &str, options: &[&str]) -> u64 {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_debrief"));
    command
        .args(["view", "hot-methods", "--format", "json"])
        .arg(driver::testdata(recording))
        .args(options);
    let json: serde_json::Value =
        serde_json::from_slice(&command.assert().success().get_output().stdout).unwrap();
    json["rows"].as_array().unwrap().iter().map(|row| row["self"].as_u64().unwrap()).sum()
}

/// What the JDK's reader found in `shop.jfr`.
fn expected(section: &str, key: &str) -> u64 {
    let json = std::fs::read(driver::testdata("shop.jfr.expected.json")).unwrap();
    serde_json::from_slice::<serde_json::Value>(&json).unwrap()[section][key].as_u64().unwrap()
}
