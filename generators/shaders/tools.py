"""Running the outside tools, and what each compiler is told."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from pipeline import AssetError, Rule

_INSTALL = (
    "Install glslang, spirv-cross and spirv-opt: `apt install glslang-tools spirv-cross spirv-tools`, "
    "`brew install glslang spirv-cross spirv-tools`, or the Vulkan SDK."
)


@dataclass
class Options:
    """All that compiling takes from the table and the variant."""

    source: str  # the source folder, from the project's root
    include_dirs: list[str]
    macros: dict[str, str]
    vulkan_version: str
    debug: bool
    direct3d_layout: bool
    timeout: float


def find(rule: Rule, name: str) -> Path | None:
    """The tool that `rule.run` would start. The rule runs again if it changes or appears."""
    try:
        return Path(rule.tool(name)[-1])
    except AssetError:
        return None


def run(
    rule: Rule, command: list[str], options: Options, env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Tools work on files in the scratch folder, since Windows would change the bytes in a pipe."""
    return rule.run(
        command, cwd=rule.scratch(), check=False, install=_INSTALL, timeout=options.timeout, env=env
    )


def convert(rule: Rule, tool: str, binary: bytes, flags: list[str], options: Options) -> tuple[bytes, str]:
    """Pass SPIR-V through spirv-cross or spirv-opt. Gives the result, or else the tool's complaint."""
    (rule.scratch() / "given.spv").write_bytes(binary)
    done = run(
        rule, [tool, "given.spv", "-o" if tool == "spirv-opt" else "--output", "result", *flags], options
    )
    if done.returncode:
        return b"", done.stderr.decode(errors="replace").strip() or f"{tool} crashed"
    return (rule.scratch() / "result").read_bytes(), ""
