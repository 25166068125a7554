"""The programs and the files that a command names."""

import itertools
import os
import re
import shlex
from typing import Any

from pipeline.system.files import WINDOWS

SHELL = r"(?i)(sh|cmd)(\.exe)? [-/]\w*c$"


def named_in(command: Any, cwd: Any) -> tuple[list[str], list[str]]:
    """`command` is a list of words, or a line for a shell."""
    words = _split(os.fsdecode(command)) if isinstance(command, str | bytes) else [*map(os.fsdecode, command)]
    programs, folder = words[:1], os.path.abspath(os.fsdecode(cwd or "."))
    is_for_a_shell = len(words) > 2 and re.search(SHELL, " ".join(words[:2]))
    if is_for_a_shell or isinstance(command, str | bytes):
        words = [";", *_split(words[2]), *words[3:]] if is_for_a_shell else words
        programs += [
            word for before, word in itertools.pairwise(words) if before in (";", "|", "&&", "||", "(")
        ]
        words = words[:1] + [word for before, word in itertools.pairwise(words) if before not in (">", ">>")]
    # As in `file`, `--with=file`, `@file` and `-ffile`.
    forms = ((word, word.partition("=")[2], re.sub(r"^(@|-\w)", "", word)) for word in words[1:])
    paths = dict.fromkeys(os.path.join(folder, name) for each in forms for name in each)
    return (
        [
            os.path.normpath(os.path.join(folder, each)) if os.path.dirname(each) else each
            for each in programs
        ],
        list(filter(os.path.isfile, paths)),
    )


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=not WINDOWS, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return [word.strip('"') for word in lexer]
    except ValueError:  # a quote that is never closed
        return line.split()
