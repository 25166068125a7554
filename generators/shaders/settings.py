"""The `[[shaders]]` table."""

import re
from typing import Annotated, Literal

import msgspec

from pipeline import Table
from pipeline.errors import suggest

from .stages import ALL_STAGES

SUFFIXES = {"spirv": "spv", "glsl": "glsl", "essl": "essl", "hlsl": "hlsl", "msl": "msl", "wgsl": "wgsl"}

Target = Literal["spirv", "glsl", "essl", "hlsl", "msl", "wgsl"]
Defines = dict[str, str | int | float | bool] | list[str]


class Shaders(Table):
    targets: list[Target] = msgspec.field(default_factory=lambda: ["spirv"])
    language: Literal["glsl", "hlsl", "slang"] = "glsl"
    entry_points: dict[str, str] = {}
    programs: dict[str, list[str]] = {}
    defines: Defines = {}
    variants: dict[str, Defines] = {}
    include_dirs: list[str] = []
    reflection: bool = False
    header: bool = False
    optimize: bool | Literal["speed", "size"] = False
    debug: bool = False
    timeout: Annotated[float, msgspec.Meta(gt=0, le=86400)] = 60
    vulkan_version: Literal["1.0", "1.1", "1.2", "1.3", "1.4"] = "1.0"
    glsl_version: Literal[330, 400, 410, 420, 430, 440, 450, 460] | None = None
    essl_version: Literal[100, 300, 310, 320] | None = None
    hlsl_version: Literal["4.0", "4.1", "5.0", "5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6"] = "5.0"
    msl_version: Literal["1.2", "2.0", "2.1", "2.2", "2.3", "2.4", "3.0", "3.1", "3.2"] = "2.1"

    def __post_init__(self) -> None:
        if not self.suffixes():
            raise ValueError(f"`targets` is empty: choose from {', '.join(SUFFIXES)}")
        for variant in self.variants:
            if not re.fullmatch(r"[\w-]+", variant):
                raise ValueError(f"variant '{variant}' goes into file names: use letters, digits, _ and -")
        for name, files in self.programs.items():
            if not re.fullmatch(r"[\w-][\w.-]*(/[\w-][\w.-]*)*", name):
                raise ValueError(f"program '{name}' goes into file names: use letters, digits, ., _ and -")
            if not files:
                raise ValueError(f"program '{name}' has no files")
        for stage, function in self.entry_points.items():
            if stage not in ALL_STAGES:
                raise ValueError(f"'{stage}' in `entry_points` is not a stage. {suggest(stage, ALL_STAGES)}")
            if not function.isidentifier():
                raise ValueError(f"'{function}' in `entry_points` is not a function's name")
        for variant in ("", *self.variants):
            for name, value in self.macros(variant).items():
                if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                    raise ValueError(f"'{name}' is not a macro's name")
                if re.search(r"[\0\r\n]|/[/*]|\\$", value):
                    raise ValueError(f"the value of {name} must be one line, without a comment")

    def suffixes(self) -> list[str]:
        """Of the files that each stage gives."""
        return [*dict.fromkeys(SUFFIXES[target] for target in self.targets), *["json"] * self.reflection]

    def macros(self, variant: str) -> dict[str, str]:
        return _as_text(self.defines) | _as_text(self.variants.get(variant, {}))


def _as_text(defines: Defines) -> dict[str, str]:
    if isinstance(defines, list):
        parts = (define.partition("=") for define in defines)
        return {name.strip(): value if equals else "1" for name, equals, value in parts}
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in defines.items()}
