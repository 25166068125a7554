"""Which characters a font is to hold."""

import html
import json
import re
import string
import struct
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.errors import warn
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import read_text

from .font import Font, repertoire
from .settings import Fonts

ASCII = "".join(map(chr, range(32, 127)))
ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|&#?\w{1,32};")
# The grapheme joiner, Hangul's fillers, Khmer's unwritten vowels, blank Braille, and an object's place.
MEANT_BLANK = "\u034f\u115f\u1160\u3164\uffa0\u17b4\u17b5\u2800\ufffc"
VIRAMA = 9  # the combining class of the signs that join consonants in the scripts of South Asia
MAX_NAMED = 100


def choose_characters(rule: Rule, table: Fonts, fonts: list[Font]) -> list[str]:
    """For each font, the wanted characters that it is the first to have. The rest are warned of."""
    repertoires = [rule.part(repertoire, font) for font in fonts]
    offers = [set(characters) for characters, _ in repertoires]
    offered = set().union(*offers)

    nothing_chosen = table.characters is None and not table.characters_from and not table.ranges
    texts: dict[Path | None, str] = {None: ASCII if nothing_chosen else table.characters or ""}
    optional = {" "}  # held where a font has them
    translations = set(compress(rule.reads, rule.params["is_translation"]))
    for path in rule.reads:
        texts[path] = text = _read(path, path in translations)
        if path.suffix.lower() == ".mo":  # gettext answers with the msgid where it finds no entry
            optional.update(ASCII)
        elif path in translations and ("%" in text or "{" in text):  # the game puts numbers in
            optional.update(string.digits)
    in_order = sorted(offered) if table.ranges else []
    for first, last in table.ranges:
        in_range = in_order[bisect_left(in_order, chr(first)) : bisect_right(in_order, chr(last))]
        optional.update(character for character in in_range if not _is_control(character))

    wanted: set[str] = set()
    for source, text in texts.items():
        new = {character for character in set(text) - wanted if not _is_control(character)}
        wanted |= new
        if source and not table.is_subset and (script := _shaped_script((new & offered) - optional)):
            message = (
                f"a bitmap font cannot join or reorder letters, so this {script} text will be drawn wrong"
            )
            remedy = 'Ship a subset, `format = "ttf"`. If your game shapes text, choose these with `ranges`.'
            rule.warn(message, source, remedy=remedy)
        if lacking := sorted(c for c in new - offered if not is_invisible(c)):
            has_lines = source and source not in translations and source.suffix.lower() != ".mo"
            line = text.count("\n", 0, min(map(text.index, lacking))) + 1 if has_lines else None
            subject = rule.key(fonts[0].path) + (" lacks" if len(fonts) == 1 else " and its fallback lack")
            way_out = (
                "leave them out of the text" if source else "choose others with `characters` or `ranges`"
            )
            remedy = f"Add a font that has them to `fallback`, or {way_out}."
            rule.warn(f"{subject} {listed(lacking)}", source or fonts[0].path, line, remedy)

    left = (wanted | optional) & offered
    if not left:
        remedy = "Check `characters`, `characters_from` and `ranges`, or export the font again."
        raise AssetError("the font has none of the chosen characters", fonts[0].path, remedy=remedy)
    shares = []
    for offer, (_, selectors) in zip(offers, repertoires, strict=True):
        share = left & offer
        if table.is_subset:  # a browser refuses a font that maps nothing
            share = (share | ({" "} & offer)) or {min(offer, default=" ")}
            share |= wanted.intersection(selectors)
        shares.append("".join(sorted(share)))
        left -= offer
    return shares


def _read(path: Path, is_translation: bool) -> str:
    """A file's text. Of translations, only the texts count, and not their keys."""
    refuse_placeholder(path, may_be_empty=True)  # a translation may not be written yet
    if path.suffix.lower() == ".mo":
        return _read_mo(path)
    if is_translation:
        texts = json.loads(path.read_bytes()).values()
        return "".join(text if isinstance(text, str) else "".join(text) for text in texts)
    return _unescaped(read_text(path))


def _read_mo(path: Path) -> str:
    import gettext

    try:
        with path.open("rb") as file:
            catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
    except (OSError, ValueError, LookupError, struct.error) as error:
        raise AssetError(f"this is not a valid MO file: {error}", path, remedy="Compile it again.") from None
    return "".join(text for key, text in catalogue.items() if key)  # the empty key has the header


def _unescaped(text: str) -> str:
    """JSON, properties and XML files often spell a character as `\\u00e9` or `&#233;`: add what they mean."""

    def with_meaning(escape: re.Match[str]) -> str:
        meaning = html.unescape(escape[0]) if escape[0][0] == "&" else json.loads(f'"{escape[0]}"')
        return escape[0] + meaning.replace("\n", "")

    return ESCAPES.sub(with_meaning, text)


def _shaped_script(characters: set[str]) -> str:
    """The name of a script among these whose letters change with their neighbours, or ""."""
    has_forms = any("\ufe70" <= each <= "\ufefc" for each in characters)  # Arabic that is shaped already
    for each in sorted(characters):
        if unicodedata.combining(each) == VIRAMA or ("\u0627" <= each <= "\u064a" and not has_forms):
            return unicodedata.name(each).split()[0].title()
    return ""


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs")


def is_invisible(character: str) -> bool:
    """Joiners, direction marks and variation selectors, which most fonts leave out."""
    return unicodedata.category(character) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, "")


def warn_of_blanks(blanks: Iterable[str], path: Path) -> None:
    """Font editors map every character of a block, also those that nobody has drawn."""
    if meant := [c for c in blanks if not (c.isspace() or is_invisible(c) or c in MEANT_BLANK)]:
        remedy = "Leave them out with `characters` or `ranges`. If they are only faint, choose a larger size."
        warn(f"the font draws nothing for {listed(sorted(meant))}", path, remedy=remedy)


def listed(characters: list[str]) -> str:
    named = ", ".join(f"{c!r} (U+{ord(c):04X})" for c in characters[:MAX_NAMED])
    rest = len(characters) - MAX_NAMED
    return f"{named} and {rest} more" if rest > 0 else named
