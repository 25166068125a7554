"""Argument parsing that the subcommands share."""

import argparse

from pipeline import commands
from pipeline.workspace import Workspace


def parser_for(command: str, description: str | None) -> argparse.ArgumentParser:
    epilog = "-C DIR names the project's folder, and name=value sets an option."
    return argparse.ArgumentParser(f"doit-assets {command}", description=description, epilog=epilog)


def open_workspace(
    parser: argparse.ArgumentParser, arguments: list[str]
) -> tuple[Workspace, argparse.Namespace]:
    variables, others = commands.split_variables(arguments)
    flags = parser.parse_args(others)
    return Workspace(variables, commands.caller), flags
