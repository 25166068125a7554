"""The `doit-assets` command. Each subcommand is a module here with `main(arguments)`.

Nothing is imported before it is needed: an idle `doit-assets build` lasts a few dozen milliseconds.
"""

import os
import sys

from pipeline.system.terminal import prepare

COMMANDS = (
    "init",
    "build",
    "outputs",
    "why",
    "check",
    "watch",
    "report",
    "cache",
    "include-dir",
    "schema",
    "pack",
)
USAGE = "usage: doit-assets [-C DIR] COMMAND [name=value ...] [ARGUMENT ...]"

# Where the command was typed. `-C` leaves it, but `built=` and the paths that we print still start here.
caller = ""


def main() -> int:
    global caller
    caller = os.getcwd()
    prepare(sys.stdout)
    prepare(sys.stderr)
    try:
        return _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except Exception as error:
        from pipeline.console import Console, stop_printing
        from pipeline.errors import AssetError, explained

        if isinstance(error, BrokenPipeError):  # as in `doit-assets outputs | head`
            stop_printing()
        elif isinstance(error, AssetError | OSError):
            Console(os.getcwd(), caller).problem(explained(error))
        else:
            raise
        return 1


def _dispatch(arguments: list[str]) -> int:
    folder = "."
    if "-C" in arguments[:-1]:
        at = arguments.index("-C")
        folder = arguments[at + 1]
        del arguments[at : at + 2]
    command = arguments[0] if arguments else ""
    if command not in COMMANDS:
        return _explain(command)
    if command == "init":
        os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    code: int = _module(command).main(arguments[1:])  # type: ignore[attr-defined]
    return code


def _module(command: str) -> object:
    return __import__(f"{__name__}.{command.replace('-', '_')}", fromlist=["main"])


def _explain(word: str) -> int:
    from importlib.metadata import version

    from pipeline.errors import AssetError, suggest

    if word == "--version":
        print(version("doit-assets"))
        return 0
    if word not in ("", "-h", "--help", "help"):
        raise AssetError(f"there is no command '{word}'", remedy=suggest(word, COMMANDS))
    print(USAGE, end="\n\n")
    for command in COMMANDS:
        print(f"  {command:<12} {(_module(command).__doc__ or '').splitlines()[0]}")
    return 0 if word else 2


def split_variables(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """The `name=value` arguments, and the others. A path with `=` in it has a `/` or a `.` before that."""
    variables, others = {}, []
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if equals and name.replace("-", "_").isidentifier() and name[0] != "-":
            variables[name] = value
        else:
            others.append(argument)
    return variables, others
