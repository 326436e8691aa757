//! The state folder's layout, and the kill switch.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use hands_core::ids::SessionId;
use hands_core::wire::{HOME_VARIABLE, SESSION_VARIABLE};
use hands_core::{Code, Refusal, Result};
use hands_sys::{local, private};

use crate::files::{self, At};
use crate::{secret, takeover};

#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    sockets: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self> {
        let refuse = |cause: &str| Code::BadConfig.refuse(cause, format!("Set {HOME_VARIABLE} to an absolute path."));
        match std::env::var_os(HOME_VARIABLE).filter(|given| !given.is_empty()).map(PathBuf::from) {
            Some(given) if given.is_absolute() => Ok(Self::at(given.components().collect())),
            Some(_) => Err(refuse("the state folder is given as a relative path")),
            None => {
                let base = etcetera::base_strategy::choose_native_strategy()
                    .map_err(|_| refuse("the home folder is unknown"))?;
                // On Windows the cache folder is %LOCALAPPDATA%, which unlike the data folder does not roam.
                let fallback = if cfg!(windows) { base.cache_dir() } else { base.data_dir() };
                Ok(Self::at(base.state_dir().unwrap_or(fallback).join("remote-hands")))
            }
        }
    }

    pub fn at(root: PathBuf) -> Self {
        let key = || secret::digest(root.as_os_str().as_encoded_bytes())[..16].to_owned();
        Self { sockets: local::socket_folder(&root, key), root }
    }

    pub fn create(&self) -> Result<()> {
        [&self.root, &self.sockets].into_iter().try_for_each(|it| private::create_folder(it).at(it))?;
        // Made last, so that a takeover that was cut short is done again.
        let sessions = self.sessions();
        if !sessions.exists() {
            takeover::run(self)?;
        }
        private::create_folder(&sessions).at(&sessions)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sockets(&self) -> &Path {
        &self.sockets
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn config(&self) -> PathBuf {
        self.file("config.json")
    }

    pub fn token(&self) -> PathBuf {
        self.file("token")
    }

    /// Only for a person who must end a service that hangs. The lock says whether one runs.
    pub fn service_pid(&self) -> PathBuf {
        self.file("service.pid")
    }

    /// The service holds it for life.
    pub fn service_lock(&self) -> PathBuf {
        self.file("service.lock")
    }

    pub fn service_socket(&self) -> PathBuf {
        self.sockets.join("service.sock")
    }

    /// Where the service and its hosts report their own faults.
    pub fn service_log(&self) -> PathBuf {
        self.file("service.log")
    }

    /// For a detached process's standard error. One that cannot be written must not stop the process.
    pub fn open_service_log(&self) -> std::process::Stdio {
        let file = private::file().create(true).append(true).open(self.service_log());
        file.map_or_else(|_| std::process::Stdio::null(), Into::into)
    }

    pub fn sessions(&self) -> PathBuf {
        self.file("sessions")
    }

    pub fn session(&self, id: SessionId) -> PathBuf {
        self.sessions().join(id.to_string())
    }

    /// Exists from a host's launch until the session's end has been recorded.
    pub fn running_mark(&self, id: SessionId) -> PathBuf {
        self.file(&format!("{id}.running"))
    }

    /// The sessions that have a host, or had one that died unrecorded.
    pub fn marked_running(&self) -> Vec<SessionId> {
        let entries = std::fs::read_dir(&self.root).into_iter().flatten().flatten();
        entries.filter_map(|entry| SessionId::parse(entry.file_name().to_str()?.strip_suffix(".running")?)).collect()
    }

    pub fn host_socket(&self, id: SessionId) -> PathBuf {
        self.sockets.join(id.file_stem()).with_extension("host")
    }

    /// For a driver's own channel to its agent.
    pub fn agent_socket(&self, id: SessionId) -> PathBuf {
        self.sockets.join(id.file_stem()).with_extension("agent")
    }

    /// For settings that a driver hands its agent. They may hold secrets, so they go when the agent does.
    pub fn agent_settings(&self, id: SessionId) -> PathBuf {
        self.session(id).join("agent-settings.json")
    }

    /// All that an agent's run leaves behind. A driver may put a socket for clients, and locks, beside its own.
    pub fn agent_leftovers(&self, id: SessionId) -> Vec<PathBuf> {
        let beside = ["lock", "c.sock", "c.lock"].map(|kind| self.agent_socket(id).with_extension(kind));
        [&beside[..], &[self.agent_socket(id), self.agent_settings(id)]].concat()
    }

    /// The variables that every process of the session inherits.
    pub fn session_marks(&self, id: SessionId) -> [(&'static str, String); 2] {
        [(SESSION_VARIABLE, id.to_string()), (HOME_VARIABLE, self.root.to_string_lossy().into_owned())]
    }

    /// A switch that cannot be read counts as off.
    pub fn is_off(&self) -> bool {
        !matches!(self.file("OFF").symlink_metadata(), Err(error) if error.kind() == ErrorKind::NotFound)
    }

    pub fn check_on(&self) -> Result<(), Refusal> {
        if self.is_off() {
            return Err(
                Code::SwitchedOff.refuse("the owner has switched Remote Hands off", "The owner can run `hands on`.")
            );
        }
        Ok(())
    }

    pub fn switch_off(&self) -> Result<()> {
        if self.is_off() {
            return Ok(());
        }
        files::touch(&self.file("OFF"))
    }

    pub fn switch_on(&self) -> Result<()> {
        files::remove(&self.file("OFF"))
    }
}
