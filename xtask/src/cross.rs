//! Building for Windows and macOS on Linux.

use anyhow::Result;

use crate::support::{self, cargo};

pub const WINDOWS: &str = "x86_64-pc-windows-gnu";
const MACOS: &str = "aarch64-apple-darwin";

pub fn lint() -> Result<()> {
    const STRICTLY: [&str; 3] = ["--", "-D", "warnings"];
    let mut windows = cargo(&["clippy", "--workspace", "--target", WINDOWS]);
    support::run(windows.args(["--lib", "--bins", "--examples", "--test", "windows"]).args(STRICTLY))?;

    // Nothing is linked, so the dependencies' C, which would take Apple's SDK, is not compiled either.
    let mut macos = cargo(&["clippy", "--workspace", "--target", MACOS]);
    macos.env(format!("CC_{MACOS}"), "true").env(format!("AR_{MACOS}"), "true").env("SDKROOT", "/");
    support::run(macos.args(STRICTLY))
}
