"""[[strings]] beside polib, javaproperties and msgfmt; [[fonts]] cold and after an edit to a text."""

import itertools
import random
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from tools.benchmark.harness import CORPUS, Timing, make_cold, project, report, timed

LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "ru", "pl", "tr", "ja", "ko", "zh"]
WORDS = ["the", "old", "sword", "größer", "of", "меч", "north,", "king's", "shield", "is", "剣", "here."]
SYSTEM_FONTS = Path("/usr/share/fonts/truetype")
HAN, EMOJI = SYSTEM_FONTS / "wqy/wqy-microhei.ttc", SYSTEM_FONTS / "noto/NotoColorEmoji.ttf"
EDITS = itertools.count()

# What people write. None checks placeholders or fills gaps.
POLIB = """
import json, pathlib, polib
for path in pathlib.Path("assets/source").glob("*.po"):
    texts = {entry.msgid: entry.msgstr for entry in polib.pofile(path)}
    pathlib.Path("out.json").write_text(json.dumps(texts))
"""
PROPERTIES = """
import json, pathlib, javaproperties
for path in pathlib.Path("assets/source").glob("*.properties"):
    pathlib.Path("out.json").write_text(json.dumps(javaproperties.loads(path.read_text("utf-8"))))
"""
MSGFMT = ["sh", "-c", "for po in assets/source/*.po; do msgfmt -o out.mo $po || exit; done"]
PO_HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def run(scratch: Path) -> None:
    if not (HAN.exists() and EMOJI.exists()):
        sys.exit("error: the suite needs Debian's fonts-wqy-microhei and fonts-noto-color-emoji")
    for count in 100, 5000:
        strings(scratch / f"strings{count}", count)
        languages(scratch / f"languages{count}", count)
    fonts(scratch / "fonts")


def strings(root: Path, count: int) -> None:
    source, chance = project(root), random.Random(1)
    for language in LANGUAGES:
        texts = [
            " ".join(chance.choices(WORDS, k=9)) + ["", " %d", "", " {name}", ""][n % 5] for n in range(count)
        ]
        entries = (f'#: game.c:{n}\nmsgid "key_{n}"\nmsgstr "{text}"\n\n' for n, text in enumerate(texts))
        (source / f"{language}.po").write_text(PO_HEADER + "".join(entries), "utf-8")
        lines = (f"key_{n}={text}\n" for n, text in enumerate(texts))
        (source / f"ui_{language}.properties").write_text("".join(lines), "utf-8")

    for edited, format, peers in [
        (source / "de.po", "json", {"polib": [sys.executable, "-c", POLIB]}),
        (source / "de.po", "mo", {"msgfmt": MSGFMT} if shutil.which("msgfmt") else {}),
        (source / "de.po", "c", {}),
        (source / "ui_de.properties", "json", {"javaproperties": [sys.executable, "-c", PROPERTIES]}),
    ]:
        table = f'[[strings]]\nname = "text"\nfiles = "*{edited.suffix}"\nformat = "{format}"\n'
        (root / "assets.toml").write_text(table + "[mirror]\nextensions = []", "utf-8")
        case = f"{len(LANGUAGES)} {edited.suffix} files of {count:,} texts to {format}"
        cold = build(root, lambda: make_cold(root))
        report(case, cold, {name: timed(command, root, repeat=1) for name, command in peers.items()})
        report("    one text edited", build(root, rewording(edited)), {"our cold build": cold})


def languages(root: Path, count: int) -> None:
    """From a translators' table to a font for each language."""
    tables = (
        '[[strings]]\nname = "text"\nfiles = "all.csv"\n[[fonts]]\nfiles = "han.ttc"\nper_language = true\n'
    )
    source, chance = project(root, tables + 'characters_from = "built:text/*.json"'), random.Random(1)
    shutil.copyfile(HAN, source / "han.ttc")
    words = [word.strip(",") for word in WORDS]
    rows = [[f"key_{n}", *(" ".join(chance.choices(words, k=9)) for _ in LANGUAGES)] for n in range(count)]
    (source / "all.csv").write_text(
        "".join(",".join(row) + "\n" for row in [["key", *LANGUAGES], *rows]), "utf-8"
    )
    cold = build(root, lambda: make_cold(root))
    report(f"a table of {count:,} texts to JSON and a font for each of {len(LANGUAGES)} languages", cold)
    report("    one text edited", build(root, rewording(source / "all.csv")), {"our cold build": cold})


def fonts(root: Path) -> None:
    source = project(root)
    originals = {
        "body.ttf": CORPUS / "fonts/montserrat/Montserrat-Medium.ttf",
        "han.ttc": HAN,
        "emoji.ttf": EMOJI,
    }
    for name, original in originals.items():
        shutil.copyfile(original, source / name)
    ascii_, han, emoji = range(33, 126), range(0x4E00, 0x4E00 + 6000, 2), range(0x1F400, 0x1F4FC, 2)
    for case, font, codes, keys in [
        ("plain", "body.ttf", ascii_, ""),
        ("outlined", "body.ttf", ascii_, "outline = 2"),
        ("msdf", "body.ttf", ascii_, "msdf = true"),
        ("colour, as a fallback", "body.ttf", emoji, 'fallback = "emoji.ttf"'),
        ("plain (target for a new character: 5x)", "han.ttc", han, ""),
        ("plain, at three sizes", "han.ttc", range(0x4E00, 0x4E00 + 20000), "sizes = [16, 32, 48]"),
        ("outlined, as a fallback", "body.ttf", han, 'outline = 2\nfallback = "han.ttc"'),
        ("sdf (target for a new character: 5x)", "han.ttc", han, "sdf = true"),
        ("msdf (target for a new character: 5x)", "han.ttc", han, "msdf = true\nsizes = 32"),
    ]:
        table = f'[[fonts]]\nfiles = "{font}"\ncharacters_from = "story.txt"\n{keys}\n'
        (root / "assets.toml").write_text(table + "[mirror]\nextensions = []", "utf-8")
        middle = len(codes) // 2
        characters = "".join(map(chr, codes))
        text = characters[:middle] + characters[middle + 1 :]
        (source / "story.txt").write_text(text, "utf-8")
        cold = build(root, lambda: make_cold(root))
        report(f"{len(codes):,} characters, {case}", cold)
        for edit, edited in (
            ("an edit with no new character", text + text[0]),
            ("a new character", characters),
        ):
            (source / "story.txt").write_text(edited, "utf-8")
            report(f"    {edit}", build(root), {"our cold build": cold})


def build(root: Path, before: Callable[[], object] = lambda: None) -> Timing:
    return timed(["doit"], root, before, repeat=1)


def rewording(path: Path) -> Callable[[], object]:
    """Gives the file content that it has never had, so that the cache cannot help."""
    return lambda: path.write_text(
        path.read_text("utf-8").replace("sword", f"sword{next(EDITS)}", 1), "utf-8"
    )
