"""Running the outside tools, and what each compiler is told."""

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


@dataclass
class Done:
    failed: bool
    output: str  # of both streams, since glslang's versions differ in which they use
    folder: Path


def find(rule: Rule, name: str) -> Path | None:
    """The tool that `rule.run` would start. The rule runs again if it changes or appears."""
    try:
        return Path(rule.tool(name)[-1])
    except AssetError:
        return None


def run(
    rule: Rule,
    command: list[str],
    files: dict[str, bytes],
    options: Options,
    env: dict[str, str] | None = None,
) -> Done:
    """Tools work on `files` in the scratch folder, since Windows would change the bytes in a pipe."""
    folder = rule.scratch()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    done = rule.run(command, cwd=folder, check=False, install=_INSTALL, timeout=options.timeout, env=env)
    return Done(bool(done.returncode), (done.stdout + done.stderr).decode(errors="replace"), folder)


def convert(rule: Rule, tool: str, binary: bytes, flags: list[str], options: Options) -> tuple[bytes, str]:
    """Pass SPIR-V through spirv-cross or spirv-opt. Gives the result, or else the tool's complaint."""
    command = [tool, "given.spv", "-o" if tool == "spirv-opt" else "--output", "result", *flags]
    done = run(rule, command, {"given.spv": binary}, options)
    if done.failed:
        return b"", done.output.strip() or f"{tool} crashed"
    return (done.folder / "result").read_bytes(), ""
