"""Argument parsing that the subcommands share."""

import argparse
import os

from pipeline import commands
from pipeline.engine.engine import Engine


def parser_for(command: str, description: str | None) -> argparse.ArgumentParser:
    epilog = "-C DIR names the project's folder, and name=value sets an option."
    return argparse.ArgumentParser(f"doit-assets {command}", description=description, epilog=epilog)


def open_engine(parser: argparse.ArgumentParser, arguments: list[str]) -> tuple[Engine, argparse.Namespace]:
    variables, others = commands.split_variables(arguments)
    flags = parser.parse_args(others)
    return Engine(os.getcwd(), variables, commands.caller), flags
