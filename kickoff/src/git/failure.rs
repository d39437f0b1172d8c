//! Finding the cause of a failure among all that git and its helpers print.

/// What the operating system says when a file cannot be written, in lower case.
const STORAGE_FAULTS: [&str; 7] = [
    "no space left on device",
    "out of diskspace",
    "not enough space on the disk",
    "disk quota exceeded",
    "file too large",
    "read-only file system",
    "insufficient permission",
];

/// What git says when a write fails, without the operating system's reason.
const FAILED_WRITES: [&str; 5] =
    ["couldn't write ", "couldn't close ", "unable to write file", "unable to write new ", "failed to write new "];

/// ssh and git-lfs give their errors no prefix. These are parts of them.
const ERRORS_WITHOUT_PREFIX: [&str; 9] = [
    "Permission denied (",
    "Host key verification failed",
    "Too many authentication failures",
    "Error downloading object",
    "Unable to negotiate with",
    "ssh: ",
    "kex_exchange_identification: ",
    "Connection closed by",
    "Connection reset by",
];

/// Errors that only follow from the one that a helper or the remote printed before them.
const CONSEQUENCES: [&str; 9] = [
    "Could not read from remote repository",
    "the remote end hung up",
    "external filter '",
    "smudge filter ",
    "clean filter ",
    "early EOF",
    "unexpected disconnect",
    "index-pack failed",
    "into submodule path",
];

/// The starts of lines that explain no failure, in lower case.
const NOISE: [&str; 16] = [
    "warning",
    "hint:",
    "** ",
    "debug1:",
    "remote: enumerating",
    "remote: total",
    "cloning into",
    "submodule '",
    "submodule path '",
    "failed to clone '",
    "downloading ",
    "from ",
    "done.",
    "please make sure you have the correct access",
    "and the repository exists",
    "confirm user presence",
];

fn is_storage_fault(line: &str) -> bool {
    // A full disk on the server is nothing that the user can mend here.
    !line.starts_with("remote:") && STORAGE_FAULTS.iter().any(|fault| line.to_lowercase().contains(fault))
}

/// Whether git failed because it could not write to the disk.
pub(super) fn has_storage_fault(stderr: &str) -> bool {
    let is_failed_write =
        |line: &str| !line.starts_with("remote:") && FAILED_WRITES.iter().any(|sign| line.contains(sign));
    stderr.lines().any(|line| is_storage_fault(line) || is_failed_write(line))
}

fn without_error_prefix(line: &str) -> Option<&str> {
    let line = line.strip_prefix("remote: ").unwrap_or(line);
    ["fatal: ", "error: ", "ERROR: "].iter().find_map(|prefix| line.strip_prefix(prefix))
}

/// The line of `stderr` that best says why git failed.
pub(super) fn cause(stderr: &str) -> Option<&str> {
    let is_noise = |line: &str| line.is_empty() || NOISE.iter().any(|start| line.to_lowercase().starts_with(start));
    let has_any = |line: &str, parts: &[&str]| parts.iter().any(|part| line.contains(part));
    let lines = Vec::from_iter(stderr.lines().map(str::trim).filter(|line| !is_noise(line)));
    let first = |test: &dyn Fn(&str) -> bool| lines.iter().position(|line| test(line));
    let index = first(&is_storage_fault).or_else(|| {
        let error = first(&|line| without_error_prefix(line).is_some() || has_any(line, &ERRORS_WITHOUT_PREFIX));
        match error {
            Some(index) if !has_any(lines[index], &CONSEQUENCES) || has_any(lines[index], &ERRORS_WITHOUT_PREFIX) => {
                error
            }
            // The helper's last line is nearer to its failure than a banner that it printed first.
            Some(index) => Some(index.saturating_sub(1)),
            None => lines.len().checked_sub(1),
        }
    })?;
    Some(without_error_prefix(lines[index]).unwrap_or(lines[index]).trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::{cause, has_storage_fault};

    const HUNG_UP: &str = "fatal: Could not read from remote repository.\n\n\
        Please make sure you have the correct access rights\nand the repository exists.";

    #[test]
    fn the_cause_is_never_a_warning_a_banner_or_progress() {
        for (before, expected, after) in [
            (
                "Warning: Permanently added 'h' to the list of known hosts.\n",
                "git@h: Permission denied (publickey)",
                HUNG_UP,
            ),
            ("Authorized users only\nAll use is logged\n", "git@h: Permission denied (publickey)", HUNG_UP),
            ("@@@@@@\n@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\n", "Host key verification failed", HUNG_UP),
            ("Welcome\n** WARNING: no post-quantum key exchange\n", "This account is locked", HUNG_UP),
            ("Welcome\nERROR: ", "Repository not found", HUNG_UP),
            (
                "Cloning into 'a'...\ndone.\nfatal: ",
                "repository 'b' does not exist",
                "Failed to clone 'b'. Retry scheduled",
            ),
            (
                "Downloading x.bin (8 B)\n",
                "Error downloading object: x.bin (1a2b3c4): Smudge error: remote missing object",
                "error: external filter 'git-lfs filter-process' failed\nfatal: x.bin: smudge filter lfs failed",
            ),
            ("", "git-crypt: Error: Unable to open key file", "error: external filter '\"git-crypt\" smudge' failed 1"),
            (
                "error: unable to write file a\nfatal: ",
                "write error: No space left on device",
                "fatal: index-pack failed",
            ),
            ("warning: x\nfatal: ", "Could not read from remote repository", ""),
        ] {
            assert_eq!(cause(&format!("{before}{expected}.\n{after}")), Some(expected));
        }
        assert_eq!(cause("warning: only this\ndone."), None);
    }

    #[test]
    fn only_this_machines_disk_is_a_storage_fault() {
        assert!(has_storage_fault("fatal: sha1 file 'index.lock' write error. Out of diskspace"));
        assert!(!has_storage_fault("remote: fatal: write error: No space left on device"));
    }
}
