//! Embeds the icon and version in the Windows programs.

fn main() -> std::io::Result<()> {
    const ICON: &str = "assets/icon.ico";
    println!("cargo::rerun-if-changed={ICON}");
    // The resource compiler comes with Windows' own build tools, so a cross-build goes without.
    if cfg!(windows) && std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        winresource::WindowsResource::new()
            .set_icon(ICON)
            .set("ProductName", "Debrief")
            .set("FileDescription", "Debrief")
            .compile()?;
    }
    Ok(())
}
