"""Files that a table's wildcard matches but was not meant for."""

import re

from pipeline.files import globs
from pipeline.plan.mirror import AUTHORING, PYTHON

DOCUMENTS = (".txt", ".md", ".rst", ".rtf", ".htm", ".html", ".pdf", ".url")
LICENCE = r"(?<![a-z])(licen[cs]e|read[-_ ]?me|copying|ofl)s?(?![a-z])"
# These could be a game's own data, so a glob that names their extension keeps them.
CREDITS = r"(credits|attribution|authors|copyright|notice)s?(?![a-z])"


def is_paperwork(key: str, glob: str) -> bool:
    """A licence, a readme or a package's `__init__.py` among assets that are converted."""
    if key.lower().endswith(PYTHON):
        return not _names(glob, key)
    name, last = key.rpartition("/")[2].lower(), glob.rpartition("/")[2].lower()
    if "." in name and not name.endswith(DOCUMENTS):
        return False
    if re.search(LICENCE, name):
        return not re.search(LICENCE, last)
    return bool(re.match(CREDITS, name)) and not (re.match(CREDITS, last) or _names(glob, key))


def is_held_back(key: str, glob: str) -> bool:
    """An authoring or Python file among those that would ship as they are."""
    return key.lower().endswith(AUTHORING + PYTHON) and not _names(glob, key)


def _names(glob: str, key: str) -> bool:
    """Whether a glob spells out the file's name or its extension."""
    last = glob.rpartition("/")[2].lower()
    return globs.is_plain(last) or key.rpartition(".")[2].lower() in re.split(r"[.,{}]", last)[1:]
