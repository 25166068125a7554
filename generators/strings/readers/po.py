"""gettext's PO and POT files. What `msgfmt` refuses but has a plain meaning is a warning at its line."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from pipeline import AssetError
from pipeline.errors import warn
from pipeline.formats.text import read_text

from ..catalogue import CONTEXT, Catalogue, Text
from ..plurals import MAX_FORMS

KEYWORD = re.compile(r"(msgctxt|msgid_plural|msgid|msgstr)\s*(?:\[\s*([0-9]{1,3})\s*\])?\s*")
# A line, or for speed the two lines of a plain entry, which most are.
PIECE = re.compile(r'msgid "([^"\\\n]++)"\nmsgstr "([^"\\\n]*+)"\n|(.*)\n?')
LITERAL = re.compile(r'"((?:[^"\\]++|\\.)*+)"\s*')
LITERALS = re.compile(rf"((?:{LITERAL.pattern})++)(?:#.*)?")
ESCAPE = re.compile(r"((?:\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}))+)|\\(.?)")
ESCAPED = dict(zip('ntrabfv\\"', '\n\t\r\a\b\f\v\\"', strict=True))

Entry = dict[str, str]  # by keyword; "#," holds the flags


def read_po(path: Path, encoding: str) -> Catalogue:
    text = read_text(path, encoding or _charset(path), "Save it as UTF-8, or name its charset in its header.")
    catalogue = Catalogue()
    for entry, line in _entries(text, path):
        key, translation = entry["msgid"], _translation(entry, path, line)
        if "msgctxt" in entry:
            key = entry["msgctxt"] + CONTEXT + key
        if not key:
            header = entry.get("msgstr", "")
            catalogue.language = catalogue.language or _field(header, "Language")
            catalogue.plural_forms = catalogue.plural_forms or _field(header, "Plural-Forms")
        elif catalogue.add(key, translation, path, line):
            catalogue.fuzzy.discard(key)
            if "msgid_plural" in entry:
                catalogue.plural_ids[key] = entry["msgid_plural"]
            for flag in entry["#,"].replace(",", " ").split() if entry["#,"] else ():
                if flag == "fuzzy":
                    catalogue.fuzzy.add(key)
                elif flag in ("c-format", "no-c-format"):
                    catalogue.is_printf[key] = flag == "c-format"
    return catalogue


def _charset(path: Path) -> str:
    """The code page that the header names. A template has the word CHARSET there."""
    found = re.search(rb'"Content-Type:[^"\n]*charset=([\w-]+)', path.read_bytes())
    try:
        name = codecs.lookup(found[1].decode()).name if found else ""
        "".encode(name)
    except LookupError:
        return ""
    return name


def _field(header: str, name: str) -> str:
    found = re.search(rf"(?im)^{name}:(.*)", header)
    return found[1].strip() if found else ""


def _entries(text: str, path: Path) -> Iterator[tuple[Entry, int]]:
    """Each entry, and the line of its msgid."""
    entry: Entry = {}
    number, start, flags, keyword, translated = 0, 0, "", "", False
    for msgid, msgstr, line in PIECE.findall(text):
        number += 1
        if msgid:
            if translated:
                yield entry, start
                entry = {}
            elif "msgid" in entry:
                raise _out_of_place("msgid", path, number)
            entry["msgid"], entry["msgstr"], entry["#,"] = msgid, msgstr, flags
            number, start, flags, keyword, translated = number + 1, number, "", "msgstr", True
        if not (line := line.strip()):
            continue
        if line[0] == "#":
            if line.startswith("#,"):
                flags += line[1:]
            elif line.startswith("#~"):  # an obsolete entry, whose flags these were
                flags = ""
            continue
        if line[0] == '"' and keyword:
            entry[keyword] += _string(line, path, number)
            continue
        if not (found := KEYWORD.match(line)):
            remedy = 'A line starts with msgid, msgstr, # or ". Put each line of a text in quotes.'
            raise AssetError(f"this is not valid PO: {line[:40]!r}", path, number, remedy)
        keyword = found[1] if found[2] is None else f"{found[1]}[{int(found[2])}]"
        if translated and keyword in ("msgctxt", "msgid"):
            yield entry, start
            entry, translated = {}, False
        if keyword in entry or ("msgid" not in entry) != (keyword in ("msgctxt", "msgid")):
            raise _out_of_place(keyword, path, number)
        if keyword == "msgid":
            start, entry["#,"], flags = number, flags, ""
        translated = translated or found[1] == "msgstr"
        entry[keyword] = _string(line[found.end() :], path, number)
    if translated:
        yield entry, start
    elif entry:
        raise AssetError("the last entry has no msgstr", path, start or None, "The file may be cut short.")


def _out_of_place(keyword: str, path: Path, line: int) -> AssetError:
    remedy = "An entry has one msgid, and then its msgstr."
    return AssetError(f"this is not valid PO: {keyword} is out of place", path, line, remedy)


def _translation(entry: Entry, path: Path, line: int) -> Text:
    if "msgstr" in entry:
        return entry["msgstr"]
    count = 1 + max(int(keyword[7:-1]) for keyword in entry if keyword.startswith("msgstr["))
    if count > MAX_FORMS:
        raise AssetError(f"a plural has over {MAX_FORMS} forms", path, line, "Number them from msgstr[0].")
    return [entry.get(f"msgstr[{index}]", "") for index in range(count)]


def _string(quoted: str, path: Path, line: int) -> str:
    """The text of one line's literals."""
    if quoted.count('"') == 2 and quoted[0] == quoted[-1] == '"' and "\\" not in quoted:
        return quoted[1:-1]
    if found := LITERALS.fullmatch(quoted):
        inside = "".join(LITERAL.findall(found[1]))
    elif len(quoted) > 1 and quoted[0] == quoted[-1] == '"':
        inside = quoted[1:-1]
        if '"' in ESCAPE.sub("", inside):
            warn("a quote inside the text has no backslash; it is kept", path, line, 'Write it as \\".')
    elif quoted:
        remedy = 'Start and end it with a straight quote, ".'
        raise AssetError("this is not valid PO: the text is not in quotes", path, line, remedy)
    else:  # it starts on the next line
        return ""

    def meaning(escape: re.Match[str]) -> str:
        if escape[1]:  # bytes
            latin = codecs.decode(escape[1], "unicode_escape")
            try:
                return latin.encode("latin-1").decode()
            except UnicodeDecodeError:
                return latin
        if escape[2] in ESCAPED:
            return ESCAPED[escape[2]]
        kept = escape[2] if escape[2] in ("'", "?") else escape[0]  # as C reads them
        remedy = "Remove the backslash, or double it."
        warn(f"{escape[0]} is no escape in a PO file; it is read as {kept}", path, line, remedy)
        return kept

    return ESCAPE.sub(meaning, inside)
