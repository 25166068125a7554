"""Show, trim or clear the cache of rules' results."""

import contextlib
import os

from pipeline import commands
from pipeline.commands.arguments import open_engine, parser_for
from pipeline.console import Console
from pipeline.errors import AssetError
from pipeline.settings.cache import CacheSettings
from pipeline.settings.sizes import parse_size, size_text
from pipeline.store.entries import Damaged
from pipeline.store.local import LocalStore


def main(arguments: list[str]) -> int:
    parser = parser_for("cache", __doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("info", help="print what the local and the shared cache hold")
    trimming = actions.add_parser("trim", help="remove the least recently used local results")
    trimming.add_argument("size", nargs="*", help="what may stay, such as 500 MB; max_size by default")
    actions.add_parser("clear", help="remove all local results; the shared cache stays as it is")
    engine, flags = open_engine(parser, arguments)
    settings, console = engine.settings.cache, Console(os.getcwd(), commands.caller)
    with contextlib.closing(LocalStore(settings.folder, settings.limit)) as local:
        try:
            before, size = local.usage()
            if flags.action == "clear":
                local.clear()
            elif flags.action == "trim":
                limit = parse_size(" ".join(flags.size)) if flags.size else settings.limit
                if before:
                    local.trim(limit)
            count, size = local.usage()
        except Damaged:
            console.problem(AssetError(f"{local.label} was damaged, and is now empty"), "warning")
            before = count = size = 0
    if flags.action != "info":
        console.say(f"removed {_results(before - count)}")
    state = "" if settings.enabled else " (not enabled)"
    usage = f"{_results(count)}, {size_text(size)} of {size_text(settings.limit)}"
    console.say(f"the cache in {console.path(settings.folder)}{state}: {usage}")
    if flags.action == "info" and settings.shared:
        console.say(_describe_shared(settings))
    return 0


def _describe_shared(settings: CacheSettings) -> str:
    from pipeline.store.shared import SharedStore, Unusable

    with contextlib.closing(SharedStore(settings, os.getcwd())) as shared:
        try:
            count, size = shared.usage()
        except Unusable as error:
            remedy = "Check [cache] shared, the network, and your credentials."
            raise AssetError(f"{shared.label} cannot be read: {error}", remedy=remedy) from None
    access = "read and written" if settings.write else "read only"
    return f"{shared.label} ({access}): {count} file{'s' * (count != 1)}, {size_text(size)}"


def _results(count: int) -> str:
    return f"{count} result{'' if count == 1 else 's'}"
