"""One model from source to GLB."""

import shutil
import warnings
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.placeholders import refuse_placeholder

from . import glb, gltf
from .model import Model
from .references import Roots, roots_of
from .settings import Models

INSTALL = (
    "Install gltfpack: `apt install gltfpack`, `npm install -g gltfpack`, or from meshoptimizer's releases."
)


def convert(rule: Rule, table: Models) -> None:
    source, output = rule.inputs[0], rule.outputs[0]
    model = _read(rule, source, roots_of(Path.cwd(), source, rule.key(source)))
    unchanged = source.suffix.lower() == ".glb" and not any(glb.linked(glb.read_document(source)[0]))
    if model.document.get("images"):
        from . import textures

        unchanged &= not textures.prepare(rule, model, table.max_texture_size)
    whole = rule.scratch() / "model.glb" if table.optimize else output
    if unchanged:
        shutil.copyfile(source, whole)
    else:
        model.write(whole)
    if table.optimize:
        _optimize(rule, model, whole, table.quantize)


def _read(rule: Rule, path: Path, roots: Roots) -> Model:
    suffix = path.suffix.lower()
    if suffix in (".gltf", ".glb"):
        return gltf.read(path, roots)
    if suffix not in (".obj", ".stl", ".ply"):
        remedy = "Models end in .gltf, .glb, .obj, .stl or .ply. Convert it, or leave it out of `files`."
        raise AssetError("this is not a kind of model that can be read", path, remedy=remedy)
    from . import obj, ply, stl  # these load numpy, which glTF does without

    refuse_placeholder(path)
    with warnings.catch_warnings(action="ignore"):  # numpy's, on numbers that the readers then refuse
        if suffix == ".obj":
            return obj.read(rule, roots)
        return ply.read(path, roots) if suffix == ".ply" else stl.read(path)


def _optimize(rule: Rule, model: Model, whole: Path, quantize: bool) -> None:
    output = rule.outputs[0]
    keep = ["-kn", "-km", "-ke", "-ac"]  # names, materials, extras and still tracks: game code looks them up
    if not quantize:
        usage = rule.run(["gltfpack", "-h"], check=False, install=INSTALL)
        # Attributes that only the game's own shaders use. Older versions refuse the flag.
        keep += ["-noq", "-kv"] if b"-kv" in usage.stdout + usage.stderr else ["-noq"]
    done = rule.run(["gltfpack", "-i", str(whole), "-o", str(output), *keep], check=False, install=INSTALL)
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace").replace(str(whole), model.path.name)
        raise AssetError("gltfpack cannot optimise this model", model.path, remedy=said.strip())
    if lost := sorted(_features(model.document) - _features(glb.read_document(output)[0])):
        message = f"gltfpack left out {', '.join(lost)}"
        rule.warn(message, model.path, remedy="If the game needs that, build this model without `optimize`.")


def _features(document: glb.Json) -> set[str]:
    """The names of its extensions and vertex attributes."""
    primitives = (primitive for mesh in document.get("meshes", []) for primitive in mesh["primitives"])
    return set(document.get("extensionsUsed", [])).union(*(part["attributes"] for part in primitives))
