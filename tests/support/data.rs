//! Third-party robots, scans and bags, read in place from beside the repository.

use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("package.xml").exists()).expect("in a checkout")
}

pub fn path(relative: &str) -> Option<PathBuf> {
    present(root().join("../shared/data").join(relative))
}

/// The Python that scripts/setup-python installs, and the checkout.
#[allow(dead_code, reason = "not every crate asks a peer in Python")]
pub fn python() -> Option<(PathBuf, &'static Path)> {
    let cache = std::env::var_os("LIMBER_CACHE").map_or(root().join(".cache"), PathBuf::from);
    Some((present(cache.join("python/bin/python"))?, root()))
}

/// `None`, after saying that the test is skipped, where it is absent. In CI that is a failure.
fn present(path: PathBuf) -> Option<PathBuf> {
    if path.exists() {
        return Some(path);
    }
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{} is missing", path.display());
    // Straight to the stream, because the test harness swallows `eprintln!`.
    let notice = format!("SKIPPED: {} is missing\n", path.display());
    std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).ok();
    None
}
