"""What the watcher's server has for the scene viewer: its files, and the state of the build."""

from pathlib import Path

from pipeline.modules import PACKAGE
from pipeline.watch.feed import Feed

# No key begins with a dot, so these paths are free. The files lie to each other as they do in the package.
VIEWER = "/.pipeline/viewer/"
STATUS = "/.status"

_FILES = {
    f"/.pipeline/{path.relative_to(PACKAGE).as_posix()}": path
    for path in (*Path(PACKAGE, "viewer").glob("*.*"), Path(PACKAGE, "include/asset_pack.js"))
}


def file_at(path: str) -> Path | None:
    return _FILES.get(f"{path}index.html" if path == VIEWER else path)


def status(feed: Feed, is_local: bool) -> dict[str, object]:
    """An error may quote a source or a tool's command line, so its text stays on this machine."""
    errors = feed.errors or []
    return {
        "packs": feed.packs,
        "errors": errors if is_local or not errors else ["The watcher's terminal has the details."],
        "is_starting": feed.errors is None,
    }
