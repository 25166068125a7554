"""Print the folder with the CMake and Premake modules and the pack readers."""

from pathlib import Path

from pipeline.commands import split_variables
from pipeline.commands.arguments import parser_for
from pipeline.modules import PACKAGE


def main(arguments: list[str]) -> int:
    parser_for("include-dir", __doc__).parse_args(split_variables(arguments)[1])
    print(Path(PACKAGE, "include").as_posix())
    return 0
