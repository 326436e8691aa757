//! What a session's folder held when it started, and what has changed since.
//!
//! The baseline is a git directory of our own that borrows the repository's objects. So the repository's
//! index is never written, and its config is never read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hands_core::session::Session;
use hands_core::verbs::{Changed, ChangedFile};
use hands_core::{Code, Result};
use serde::{Deserialize, Serialize};

use super::{Git, failed, items};
use crate::Home;
use crate::files::{self, At};

/// A larger file is compared by size and date, and is not copied or shown.
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_PATCH_BYTES: u64 = 16 << 20;

/// The repository's settings that decide what counts as a change. None names a program.
const COPIED_SETTINGS: &str = r"^core\.(autocrlf|eol|excludesfile|filemode|ignorecase|precomposeunicode|symlinks)$";

/// Nested repositories are among them, with no size or date.
type LargeFiles = BTreeMap<String, (u64, Option<SystemTime>)>;

#[derive(Default, Serialize, Deserialize)]
struct Taken {
    top: PathBuf,
    settings: Vec<(String, String)>,
    /// The repository's own index.
    index: PathBuf,
    large: LargeFiles,
    /// What git ignored then. It is no new file if the session changes the rules. A folder ends in `/`.
    ignored: BTreeSet<String>,
}

pub struct Baseline<'a> {
    session: &'a Session,
    folder: PathBuf,
}

impl<'a> Baseline<'a> {
    pub fn of(home: &Home, session: &'a Session) -> Self {
        Self { session, folder: home.session(session.id).join("baseline") }
    }

    fn git(&self, taken: &Taken) -> Git {
        let mut git = Git::at(self.session.folder());
        git.settings.extend_from_slice(&taken.settings);
        git.with("GIT_DIR", self.folder.clone()).with("GIT_WORK_TREE", taken.top.clone())
    }

    fn record(&self) -> PathBuf {
        self.folder.join("taken.json")
    }

    /// Must be done before the agent has its first prompt.
    pub fn take(&self) -> Result<()> {
        let top = super::top(self.session.folder()).ok_or_else(|| failed("the folder is in no repository"))?;
        let query = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format"];
        let answer = Git::at(self.session.folder()).text(query)?;
        let [private, common, format] = answer.lines().collect::<Vec<_>>()[..] else { return Err(failed(answer)) };
        self.remove()?;
        self.create(Path::new(private), Path::new(common), format).at(&self.folder)?;
        let set = Git::at(self.session.folder()).text(["config", "--get-regexp", COPIED_SETTINGS]).unwrap_or_default();
        let settings = set.lines().map(|line| line.split_once(' ').unwrap_or((line, "true")));
        let settings = settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let mut taken =
            Taken { top: top.to_owned(), settings, index: Path::new(private).join("index"), ..Taken::default() };
        let git = self.git(&taken);
        taken.large = self.catch_up(&git, &[], &BTreeSet::new())?;
        taken.ignored = ignored(&git)?;
        crate::lines::encode(&taken).and_then(|json| fs::write(self.record(), json)).at(&self.record())
    }

    pub fn remove(&self) -> Result<()> {
        files::if_present(fs::remove_dir_all(&self.folder)).map(drop).at(&self.folder)
    }

    fn create(&self, private: &Path, common: &Path, format: &str) -> io::Result<()> {
        ["refs", "info", "objects/info"].iter().try_for_each(|it| fs::create_dir_all(self.folder.join(it)))?;
        let write = |name: &str, content: String| fs::write(self.folder.join(name), content);
        write("HEAD", "ref: refs/heads/none\n".to_owned())?;
        write("config", format!("[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {format}\n"))?;
        write("objects/info/alternates", format!("{}\n", common.join("objects").display()))?;
        // The owner's own filters would otherwise run on whichever files the repository chose.
        write("info/attributes", "* -filter\n".to_owned())?;
        files::if_present(fs::copy(common.join("info/exclude"), self.folder.join("info/exclude")))?;
        // The index knows which files are unchanged, which spares us reading them.
        let is_index = |name: &str| name == "index" || name.starts_with("sharedindex.");
        let mut parts =
            fs::read_dir(private)?.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_index));
        parts.try_for_each(|part| copy_index(&part.path(), &self.folder.join(part.file_name())))
    }

    /// Makes git's index match the folder. `git add` is no use: it runs git in each submodule, under that one's config.
    fn catch_up(&self, git: &Git, forced: &[u8], ignored: &BTreeSet<String>) -> Result<LargeFiles> {
        let listed = git.run(["ls-files", "-z", "--modified", "--others", "--exclude-standard"])?;
        let (mut paths, mut large) = (Vec::new(), LargeFiles::new());
        let listed = items(&listed).filter(|path| !is_among(&String::from_utf8_lossy(path), ignored));
        for path in listed.chain(items(forced)).collect::<BTreeSet<_>>() {
            let name = String::from_utf8_lossy(path);
            let inside = |part: &Path| self.session.folder().join(part);
            let relative = Path::new(&*name);
            // Git refuses a path below a link; adding the link takes the place of all that was there.
            if relative.ancestors().skip(1).any(|parent| inside(parent).is_symlink()) {
                continue;
            }
            match inside(relative).symlink_metadata() {
                _ if name.ends_with('/') => _ = large.insert(name.into_owned(), (0, None)),
                Ok(file) if file.len() > MAX_FILE_BYTES => {
                    _ = large.insert(name.into_owned(), (file.len(), file.modified().ok()))
                }
                _ => paths.extend(path.iter().chain(b"\0")),
            }
        }
        if !paths.is_empty() {
            let mut list = tempfile::tempfile_in(&self.folder).at(&self.folder)?;
            list.write_all(&paths).and_then(|()| list.rewind()).at(&self.folder)?;
            // One pack, instead of a file for each object.
            let update =
                ["-c", "core.bigFileThreshold=1", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            git.run_with(update, Some(list))?;
        }
        Ok(large)
    }

    pub fn diff(&self) -> Result<Changed> {
        let record = files::if_present(fs::read(self.record())).at(&self.record())?.ok_or_else(|| {
            Code::GitFailed.refuse(
                "there is no record of how the repo was at the start: it was pruned, or git failed then",
                "Use `git status` and `git log` in the repo.",
            )
        })?;
        let taken: Taken = serde_json::from_slice(&record).map_err(io::Error::from).at(&self.record())?;
        let scratch = tempfile::tempdir_in(&self.folder).at(&self.folder)?;
        let (index, patch_file) = (scratch.path().join("index"), scratch.path().join("patch"));
        files::if_present(copy_index(&self.folder.join("index"), &index)).at(&index)?;
        let git = self.git(&taken).with("GIT_INDEX_FILE", index);
        let before = git.text(["write-tree", "--missing-ok"])?;
        // An ignored file counts once the session has added it by force.
        let theirs = self.git(&taken).with("GIT_INDEX_FILE", taken.index.clone());
        let forced = theirs.run(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]).unwrap_or_default();
        let large = self.catch_up(&git, &forced, &taken.ignored)?;

        let compare = |how: &[&str]| {
            let fixed = ["diff-index", "--cached", "--relative", "--no-renames", "--no-ext-diff", "--no-textconv"];
            git.run(fixed.iter().chain(how).copied().chain([before.as_str()]))
        };
        let was_tracked = |path: &str| git.run(["rev-parse", "--verify", &format!("{before}:./{path}")]).is_ok();
        let mut statuses = compare_large(&taken.large, &large, self.session.folder(), was_tracked);
        let listed = compare(&["--name-status", "-z"])?;
        for &[letter, path] in items(&listed).collect::<Vec<_>>().as_chunks().0 {
            let status = match letter {
                b"A" => "added",
                b"D" => "deleted",
                _ => "modified",
            };
            statuses.entry(String::from_utf8_lossy(path).into_owned()).or_insert(status);
        }
        compare(&["--patch", &format!("--output={}", patch_file.display())])?;
        let (mut patch, mut file) = (Vec::new(), File::open(&patch_file).at(&patch_file)?.take(MAX_PATCH_BYTES));
        file.read_to_end(&mut patch).at(&patch_file)?;
        Ok(Changed {
            session_id: self.session.id,
            files: statuses.into_iter().map(|(path, status)| ChangedFile { path, status: status.to_owned() }).collect(),
            patch: String::from_utf8_lossy_owned(patch),
            truncated: file.limit() == 0,
        })
    }
}

fn ignored(git: &Git) -> Result<BTreeSet<String>> {
    let listed = git.run(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    let all: BTreeSet<_> = items(&listed).map(|path| String::from_utf8_lossy(path).into_owned()).collect();
    // Git also lists a folder that merely holds nothing else, and then the files in it too.
    let next = all.iter().skip(1).map(Some).chain([None]);
    let is_only_a_holder =
        |path: &str, next: Option<&String>| path.ends_with('/') && next.is_some_and(|it| it.starts_with(path));
    Ok(all
        .iter()
        .zip(next)
        .filter(|(path, next)| !is_only_a_holder(path, *next))
        .map(|(path, _)| path.clone())
        .collect())
}

fn is_among(path: &str, listed: &BTreeSet<String>) -> bool {
    listed.contains(path) || path.match_indices('/').any(|(end, _)| listed.contains(&path[..=end]))
}

fn compare_large(
    before: &LargeFiles,
    now: &LargeFiles,
    folder: &Path,
    was_tracked: impl Fn(&str) -> bool,
) -> BTreeMap<String, &'static str> {
    let changed = before.keys().chain(now.keys()).filter(|path| before.get(*path) != now.get(*path));
    let status = |path: &String| match (before.contains_key(path) || was_tracked(path), folder.join(path).exists()) {
        (false, _) => "added",
        (true, true) => "modified",
        (true, false) => "deleted",
    };
    changed.map(|path| (path.clone(), status(path))).collect()
}

/// Git rereads the files that are as new as the index, so the copy must keep its date.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?)
}
