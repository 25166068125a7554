"""Make-style depfiles, as `gcc -MD` and shader compilers write them."""

import re
from collections.abc import Iterator


def prerequisites(text: str) -> Iterator[str]:
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        # A drive letter's colon has no space after it.
        _, *after_colon = re.split(r":(?:\s|$)", line, maxsplit=1)
        for word in re.findall(r"(?:\\ |\S)+", "".join(after_colon)):
            yield re.sub(r"\\([ #:])", r"\1", word).replace("$$", "$")
