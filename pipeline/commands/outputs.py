"""List the planned outputs without building."""

import os
import sys

from pipeline.commands.arguments import open_engine, parser_for


def main(arguments: list[str]) -> int:
    parser = parser_for("outputs", __doc__)
    parser.add_argument("--generated", action="store_true", help="only those in the generated folder")
    parser.add_argument("--folders", action="store_true", help="the source and output folders instead")
    engine, flags = open_engine(parser, arguments)
    folders = engine.folders

    def spelt(name: str) -> str:
        return folders.absolute(name).replace(os.sep, "/")

    if flags.folders:
        lines = [f"{role}={spelt(getattr(folders, role))}" for role in ("source", "built", "generated")]
    else:
        shown = [folders.generated] if flags.generated else [folders.built, folders.generated]
        lines = sorted(spelt(name) for name in engine.plan().makers if folders.output_folder(name) in shown)
    # Build systems read this, so it is UTF-8 whatever the console's encoding.
    sys.stdout.buffer.write(os.fsencode("".join(f"{line}\n" for line in lines)))
    sys.stdout.flush()
    return 0
