//! `REMOTE_HANDS_URL`, which only names the HTTP port. No command sends anything to it.

use std::num::NonZeroU16;

use hands_core::{Code, Result};

pub fn port() -> Result<Option<u16>> {
    let Some(url) = std::env::var_os("REMOTE_HANDS_URL").filter(|url| !url.is_empty()) else { return Ok(None) };
    let digits = url.to_str().and_then(|url| url.strip_circumfix("http://127.0.0.1:", "/action"));
    let port = digits.filter(|it| !it.starts_with('+')).and_then(|it| it.parse::<NonZeroU16>().ok());
    port.map(|port| Some(port.get())).ok_or_else(|| {
        Code::BadParams.refuse(
            "REMOTE_HANDS_URL is not of the form http://127.0.0.1:PORT/action",
            "Change only its port, or unset it.",
        )
    })
}
