"""JSON and TOML as values, or else an error at the line that is wrong.

Nesting without end raises RecursionError, as the caller's own walk over the values would.
"""

import json
import re
from pathlib import Path
from typing import Any

import msgspec

from pipeline.errors import AssetError

DEEP_KEY = r"""(?m)(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){65}"""
CORRECT_IT = "Correct the syntax."


def parse_json(text: str, path: Path, remedy: str = CORRECT_IT) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as problem:
        try:
            json.loads(text)  # slower, but it knows the line
        except json.JSONDecodeError as error:
            raise json_error(error, path, remedy) from None
        except ValueError:  # a number with thousands of digits
            pass
        raise AssetError(f"this is not valid JSON: {problem}", path, remedy=remedy) from None


def json_error(error: json.JSONDecodeError, path: Path, remedy: str = CORRECT_IT) -> AssetError:
    if error.doc.startswith(("//", "/*"), error.pos):
        remedy = "JSON has no comments. Remove this one."
    elif re.search(r",\s*[]}]\Z", error.doc[max(0, error.pos - 200) : error.pos + 1]):
        remedy = "JSON allows no comma after the last item. Remove it."
    problem = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return syntax_error("JSON", problem, error.doc, path, error.lineno, remedy)


def parse_toml(text: str, path: Path, remedy: str = CORRECT_IT) -> dict[str, Any]:
    import tomllib

    # The parser takes time and memory quadratic in the parts of a dotted key.
    if text.count(".") > 64 and re.search(DEEP_KEY, text):
        raise RecursionError
    try:
        return tomllib.loads(text)
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        problem = syntax_error("TOML", str(error), text, path, line, remedy)
    # repr() shows what an editor hides.
    shown = "".join(f"The line is {each[:200]!r}.\n" for each in text.split("\n")[line - 1 : line])
    raise AssetError(problem.message, path, line, shown + problem.remedy)


def syntax_error(
    language: str, problem: str, text: str, path: Path, line: int, remedy: str = CORRECT_IT
) -> AssetError:
    """Before `remedy` comes the one mistake that cannot be seen in an editor."""
    if "\xa0" in "".join(text.split("\n")[max(0, line - 2) : line]):
        remedy = f"Replace the no-break space here with an ordinary one.\n{remedy}"
    return AssetError(f"this is not valid {language}: {problem}", path, line, remedy)
