"""Write a page about the last build: sizes, times, previews, duplicates, and what came from what."""

import os
import sys
from pathlib import Path

import msgspec

from pipeline import commands
from pipeline.commands.arguments import open_engine, parser_for
from pipeline.console import Console
from pipeline.engine.records import lock
from pipeline.errors import AssetError
from pipeline.files.names import RECORDS
from pipeline.report.free_text import without_free_text
from pipeline.report.survey import Survey, survey

MAX_LISTED = 5


def main(arguments: list[str]) -> int:
    parser = parser_for("report", __doc__)
    parser.add_argument("--json", action="store_true", help="print the data instead")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=f"where to write; the page: {RECORDS}/report.html"
    )
    parser.add_argument(
        "--previews", type=int, default=200, metavar="N", help="the most pictures to show (200)"
    )
    engine, flags = open_engine(parser, arguments)
    console = Console(os.getcwd(), commands.caller)
    with lock(engine.folders, console):
        surveyed = survey(engine)
        found = without_free_text(surveyed, engine.settings.options)
        if flags.json:
            content = msgspec.json.format(msgspec.json.encode(found)) + b"\n"
        else:
            from pipeline.report.page import page
            from pipeline.report.previews import previews

            content = page(found, previews(surveyed, max(0, flags.previews)))
    _warn_if_stale(found, console)
    if flags.json and not flags.output:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
        return 0
    path = (
        Path(commands.caller, os.path.expanduser(flags.output))
        if flags.output
        else Path(RECORDS, "report.html")
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    console.say(f"wrote {console.path(str(path))}")
    return 0


def _warn_if_stale(found: Survey, console: Console) -> None:
    lines = [f"{task}: {reason}" for task, reason in found.why_out_of_date.items()]
    if len(lines) > MAX_LISTED:
        lines[MAX_LISTED:] = [f"and {len(lines) - MAX_LISTED} more"]
    if lines:
        remedy = "\n".join([*lines, "Run `doit` with the same options first."])
        console.problem(AssetError("some outputs are missing or out of date", remedy=remedy), "warning")
