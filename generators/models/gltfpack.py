"""Optimising, compressing and simplifying a GLB with gltfpack."""

import shutil
from pathlib import Path

from pipeline import AssetError, Rule

from . import glb, gltf
from .glb import Json
from .model import FAN, STRIP, TRIANGLES, Model
from .references import Roots
from .scene_links import SUFFIXES as SCENES
from .settings import Models

INSTALL = "Install gltfpack: `npm install -g gltfpack`, or from meshoptimizer's releases."
KEEP = ["-kn", "-km", "-ke", "-ac"]  # names, materials, extras and still tracks: game code looks them up
# Ways to simplify, the gentlest first. -se is the error allowed, as a share of a mesh's size; -sp lets
# seams and hard edges go, and -sa the topology.
WAYS = (["-se 0.05"], ["-se 0.05", "-sp"], ["-se 0.2", "-sp"], ["-se 0.2", "-sp", "-sa"])
LEEWAY = 1.25  # A level of detail may have so many times more or fewer triangles than were asked for.


class Gltfpack:
    def __init__(self, rule: Rule, table: Models, whole: Path, roots: Roots) -> None:
        self._rule, self._whole, self._roots = rule, whole, roots
        # Blender gives every mesh tangents, and gltfpack keeps those that a normal map needs.
        self._spare = {"TANGENT"} if table.tangents and rule.inputs[0].suffix.lower() in SCENES else set()
        self._before = glb.read_document(whole)[0]
        usage = rule.run(["gltfpack", "-h"], check=False, install=INSTALL, timeout=120)
        self._known = set((usage.stdout + usage.stderr).decode(errors="replace").replace(":", " ").split())
        # -kv keeps the attributes that only the game's own shaders use.
        self._flags = KEEP + ([] if table.quantize else ["-noq", *self._if_known("-kv")])
        self._flags += ["-cc" if table.quantize else "-c"] if table.compress else []

    def pack(self, output: Path) -> None:
        self._warn_of_losses(self._run(output, []))

    def simplify(self, output: Path, share: float) -> None:
        """Take the first way that gives about that share of the triangles, or else the nearest."""
        before = _triangles(self._before)
        wanted = max(1, before * share)
        tried: list[tuple[float, Path]] = []
        ways = ([flag for part in way for flag in self._if_known(*part.split())] for way in WAYS)
        for number, way in enumerate(dict.fromkeys(map(tuple, ways))):
            path = self._rule.scratch() / f"way{number}.glb"
            after = _triangles(self._run(path, ["-si", str(share), *way]))
            if after or not before:
                tried.append((max(after / wanted, wanted / after) if before else 1, path))
                if tried[-1][0] <= LEEWAY:
                    break
        if not tried:  # Each way leaves nothing of it.
            self._run(path, [])
        miss, path = min(tried, default=(1 / share, path))
        shutil.copyfile(path, output)
        self._warn_of_losses(document := glb.read_document(output)[0])
        if miss > LEEWAY:
            message = f"{output.name} keeps {_triangles(document)} of {before} triangles, not {share:.0%}"
            remedy = "Change `lods`. gltfpack 1.0 and newer can simplify further than older ones."
            self._rule.warn(message, self._rule.inputs[0], remedy=remedy)

    def _run(self, output: Path, flags: list[str]) -> Json:
        source = self._rule.inputs[0]
        command = ["gltfpack", "-i", str(self._whole), "-o", str(output), *self._flags, *flags]
        done = self._rule.run(command, check=False, timeout=600 + self._whole.stat().st_size // 200_000)
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace").replace(str(self._whole), source.name)
            raise AssetError("gltfpack cannot optimise this model", source, remedy=said.strip())
        return glb.read_document(output)[0]

    def _warn_of_losses(self, after: Json) -> None:
        lost = sorted(_features(self._before) - _features(after) - self._spare)
        if "COLOR_0" in lost and _is_unpainted(gltf.read(self._whole, self._roots)):
            lost.remove("COLOR_0")
        if lost:
            remedy = "Update gltfpack, or build this model without `optimize`, `compress` and `lods`."
            self._rule.warn(f"gltfpack left out {', '.join(lost)}", self._rule.inputs[0], remedy=remedy)

    def _if_known(self, flag: str, *values: str) -> list[str]:
        """Older versions refuse some flags."""
        return [flag, *values] if flag in self._known else []


def _features(document: Json) -> set[str]:
    """The names of its extensions and vertex attributes."""
    primitives = (primitive for mesh in document.get("meshes", []) for primitive in mesh["primitives"])
    return set(document.get("extensionsUsed", [])).union(*(part["attributes"] for part in primitives))


def _is_unpainted(model: Model) -> bool:
    """Whether every vertex colour is white, which looks the same as none."""
    from . import accessors

    parts = (part["attributes"] for part in model.primitives())
    colours = {attributes["COLOR_0"] for attributes in parts if "COLOR_0" in attributes}
    return not any(
        accessors.is_compressed(model, index) or accessors.read_floats(model, index).min() < 0.99
        for index in colours
    )


def _triangles(document: Json) -> int:
    """As many as its nodes draw."""
    total = 0
    for node in document.get("nodes", []):
        for part in document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            corners = part.get("indices", part["attributes"].get("POSITION"))
            count = 0 if corners is None else document["accessors"][corners]["count"]
            total += {TRIANGLES: count // 3, STRIP: count - 2, FAN: count - 2}.get(
                part.get("mode", TRIANGLES), 0
            )
    return total
