"""Reads .blend, FBX and Collada files through the user's own Blender."""

import os
import re
from pathlib import Path, PureWindowsPath

from pipeline import AssetError, Rule
from pipeline.formats.images import is_image
from pipeline.formats.references import beside
from pipeline.formats.text import refuse_conflict
from pipeline.system.programs import HOST

from . import blender_process, gltf
from .glb import Json
from .model import Model
from .references import Roots, refuse_outside
from .textures import check_file

INSTALL = {
    "windows": "Install Blender: `winget install BlenderFoundation.Blender`. Then add its folder to PATH.",
    "macos": "Install Blender: `brew install --cask blender`.",
}.get(HOST, "Install Blender: `apt install blender python3-numpy`, or from blender.org.")
# What Blender only prints. We make tangents where it cannot, and its doubt about samplers is a false alarm.
EXPORTERS_WARNING = re.compile(r"\| WARNING: (?!Could not calculate tangents|More than one shader node)(.*)")
COLLADA_PROBLEM = re.compile(
    r"(?im)^(?:error: .*|schema validation .*error.*)|current \w+ type is not supported"
)
COLLADA_TEXTURE = re.compile(r"Image not found: (.*)")
MAX_PROBLEMS = 5
REMEDY = "Change that in the file, or export it as glTF by hand."


def read(rule: Rule, roots: Roots, tangents: bool) -> Model:
    path, exported = rule.inputs[0], rule.scratch() / "exported.glb"
    if is_collada := path.suffix.lower() == ".dae":
        refuse_conflict(path.read_text("latin-1"), path)
    request = {"source": str(path), "output": str(exported), "scratch": str(exported.parent)}
    reply = _ask(rule, request | {"tangents": tangents})
    rule.depends_on(reply["program"])  # `blender` may be only a script that starts it
    lost = COLLADA_TEXTURE.findall(reply["printed"])
    links = reply["links"] + [(name, beside(path, name), True) for name in lost]
    for _, place, _ in links:
        rule.depends_on(place)
    for name, place, needed in links:
        if needed:
            _check_link(rule, name.removeprefix("//"), Path(os.path.normpath(place)), roots)
    problems = COLLADA_PROBLEM.findall(reply["printed"]) if is_collada else []
    problems = list(dict.fromkeys(problems))[:MAX_PROBLEMS]
    for message in reply["warnings"]:
        rule.warn(message, path, remedy=REMEDY)
    if "error" in reply:
        raise _failure(path, reply["error"], problems)
    for problem in problems + EXPORTERS_WARNING.findall(reply["printed"]):
        rule.warn(f"Blender says: {problem}", path, remedy=REMEDY)
    model = gltf.read(exported, roots)
    model.path = path
    # Nearly every scene has a light, which is no reason for a game's loader to refuse the model.
    model.drop_extension("KHR_lights_punctual", ("extensionsRequired",))
    return model


def _ask(rule: Rule, request: Json) -> Json:
    path, command = rule.inputs[0], rule.tool("blender", INSTALL)
    seconds = 1800 + path.stat().st_size // 100_000
    try:
        return blender_process.ask(command, request, seconds)
    except TimeoutError:
        problem, remedy = f"Blender did not convert this in {seconds} seconds", "Simplify it, or split it."
    except blender_process.StoppedError as error:
        problem = "Blender crashed on this file"
        remedy = f"If a newer Blender saved it, install that one. Its last words were:\n{error}"
    raise AssetError(problem, path, remedy=remedy)


def _failure(path: Path, error: str, printed: list[str]) -> AssetError:
    """An operator's error may be a whole traceback."""
    lines = error.replace(repr(str(path)), path.name).splitlines()
    last = next((line for line in reversed(lines) if "Error: " in line), lines[-1])
    problem = last.rpartition("Error: ")[2]
    if "ASCII FBX" in problem:
        problem = "it reads only binary FBX"
        remedy = "Export it as binary FBX, or install Blender 5.0 or newer."
    else:
        remedy = "\n".join([*printed, "Check that it opens in this Blender; a newer one reads more files."])
    return AssetError(f"Blender cannot convert this: {problem}", path, remedy=remedy)


def _check_link(rule: Rule, name: str, place: Path, roots: Roots) -> None:
    path = rule.inputs[0]
    if place.is_file():
        refuse_outside(name, place, path, roots)
        if is_image(place):  # Blender would embed a damaged one as it is, or leave it out.
            check_file(rule, place)
    elif path.suffix.lower() == ".blend":
        remedy = "Restore that file, or use File > External Data > Find Missing Files in Blender."
        raise AssetError(f"this refers to '{name}', which does not exist", path, remedy=remedy)
    else:  # Exports often name textures that only their author had.
        rule.depends_on(path.parent / PureWindowsPath(name).name)  # where the FBX importer looks as well
        name = place.relative_to(path.parent).as_posix() if place.is_relative_to(path.parent) else name
        message = f"its texture '{name}' does not exist, and is left out"
        rule.warn(message, path, remedy="Restore that file, or export the model with embedded textures.")
