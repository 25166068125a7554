"""Build, and rebuild whenever a file changes; tell a running game which keys changed."""

import os
import sys

from pipeline import commands
from pipeline.commands.arguments import open_engine, parser_for
from pipeline.commands.build import find_dodo
from pipeline.console import Console
from pipeline.errors import AssetError, how_to_install
from pipeline.system.processes import start_over


def main(arguments: list[str]) -> int:
    parser = parser_for("watch", __doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="the doit tasks to run (default: all)")
    parser.add_argument("--serve", type=int, metavar="PORT", help="serve the built folder and /.events")
    parser.add_argument("--host", default="127.0.0.1", help="the address to serve on (default: %(default)s)")
    parser.add_argument("--keys", metavar="FILE", help="add each changed key to this file, as a line")
    engine, flags = open_engine(parser, arguments)
    find_dodo()
    try:
        from pipeline.watch.feed import Feed
        from pipeline.watch.server import Server
        from pipeline.watch.watcher import Watcher
    except ModuleNotFoundError as error:
        remedy = how_to_install("watch")
        raise AssetError(f"`watch` needs the library '{error.name}'", remedy=remedy) from None

    console, settings = Console(os.getcwd(), commands.caller), engine.settings
    feed = Feed(engine, flags.keys and os.path.join(commands.caller, flags.keys))
    del engine  # each build reads the records for itself
    server = None if flags.serve is None else Server(feed, flags.host, flags.serve)
    if server:
        console.say(f"serving {console.path(settings.folders.built)} at {server.url}")
    variables = [f"{name}={value}" for name, value in settings.variables.items()]
    try:
        Watcher(["run", *flags.tasks, *variables], settings, feed, console).run()
    except KeyboardInterrupt:
        return 0

    console.say("the pipeline or a library has changed; starting again", "quiet")
    command = [sys.executable, "-P", "-m", "pipeline", "-C", os.getcwd(), "watch", *arguments]
    if server:
        server.close()
        command += ["--serve", str(server.port)]
    os.chdir(commands.caller)
    return start_over(command)
