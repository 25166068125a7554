"""The programs, files and folders that a command names."""

import glob
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import Any

from pipeline.system.files import WINDOWS

SHELL, ITS_FLAG = r"(?i)(.*[/\\])?(\w{0,2}sh|cmd)(\.exe)?", r"-[a-z]*c|/[cC]"
VARIABLE = r"\$\{?([A-Za-z_]\w*)|%(\w+)%"
BEFORE_A_COMMAND = (";", "|", "&&", "||", "(")


def named_in(command: Any, cwd: Any, search_path: str = "") -> Iterator[tuple[str, str]]:
    """What the tracer tells of a list of words, or of a line for a shell. It may have a PATH of its own."""
    is_line = isinstance(command, str | bytes)
    words = _split(os.fsdecode(command)) if is_line else [*map(os.fsdecode, command)]
    flags = [at for at, word in enumerate(words[:-1]) if re.fullmatch(ITS_FLAG, word)]
    if flags and re.fullmatch(SHELL, words[0]):
        is_line, words = True, [words[0], ";", *_split(words[flags[0] + 1]), *words[flags[0] + 2 :]]
    for names in re.findall(VARIABLE, " ".join(words)) if is_line else ():
        yield "env", "".join(names)
    folder = os.path.abspath(os.fsdecode(cwd or "."))
    for number, word in enumerate(words):
        before = words[number - 1] if number and (is_line or words[number - 1] == "-I") else ""
        if number == 0 or before in BEFORE_A_COMMAND:
            if search_path and not os.path.dirname(word):
                word = shutil.which(word, path=search_path) or word
            yield "program", os.path.normpath(os.path.join(folder, word)) if os.path.dirname(word) else word
        elif before == "cd":
            folder = os.path.join(folder, word)
        elif before not in (">", ">>", "-I"):
            yield from _argument(word, folder, is_line)


def _argument(word: str, folder: str, is_expanded: bool) -> Iterator[tuple[str, str]]:
    # As in `file`, `--with=file`, `@file` and `-ffile`.
    for form in dict.fromkeys([word, word.partition("=")[2], re.sub(r"^(@|-\w)", "", word)]):
        yield "word", (path := os.path.join(folder, form))  # whether or not anything is there
        if os.path.isfile(path):
            yield "argument", path
        elif re.fullmatch(r"[\w./\\ -]+\.[A-Za-z]\w*", form):  # it may be there next time
            yield "handed", path
    if word and os.path.isdir(path := os.path.join(folder, word)):
        yield "folder", path
    elif is_expanded and re.search(r"[*?]", word) and os.path.isdir(os.path.dirname(path)):
        yield "file", os.path.dirname(path)
        yield from (("argument", each) for each in glob.glob(os.path.join(glob.escape(folder), word)))


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=not WINDOWS, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return [word.strip('"') for word in lexer]
    except ValueError:  # a quote that is never closed
        return line.split()
