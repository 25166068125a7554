"""One model from source to GLB, and to its levels of detail."""

import shutil
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.placeholders import refuse_placeholder

from . import glb, gltf, scene_links, textures
from .model import Model
from .references import MAX_BYTES, Roots, refuse_huge, roots_of
from .settings import Models


def convert(rule: Rule, table: Models) -> None:
    """Each step loads its libraries only if it has work: they take longer than a small model does."""
    source, (output, *levels) = rule.inputs[0], rule.outputs
    roots = roots_of(Path.cwd(), source, rule.key(source))
    model = _read(rule, table, roots)
    is_glb = source.suffix.lower() == ".glb"
    unchanged = is_glb and not any(glb.linked(glb.read_document(source)[0]))
    has_images = bool(model.document.get("images"))
    unchanged &= not textures.prepare(rule, model, table)
    if table.tangents:
        from .tangents import add_tangents

        unchanged &= not add_tangents(model)
    packed = table.optimize or table.compress
    if is_glb and (packed or table.textures or not unchanged) and (chunks := glb.further_chunks(source)):
        rule.warn(f"its chunk {chunks[0]!r} is not part of glTF, and is left out", source)
    whole = rule.scratch() / "model.glb" if packed else output
    if unchanged:
        shutil.copyfile(source, whole)
    else:
        model.write(whole)
    if packed or levels:
        from .gltfpack import Gltfpack

        gltfpack = Gltfpack(rule, table, whole, roots)
        if packed:
            gltfpack.pack(output)
        for level, share in zip(levels, table.lods, strict=True):
            gltfpack.simplify(level, share)
    # This comes last, as gltfpack would take a material for opaque if it could not read its texture.
    if has_images and table.textures:
        from .texture_formats import Encoder

        encoder = Encoder(rule, table.textures)
        for path in rule.outputs:
            model = gltf.read(path, roots)
            model.path = source
            encoder.encode(model)
            model.write(path)


def _read(rule: Rule, table: Models, roots: Roots) -> Model:
    path = rule.inputs[0]
    if (suffix := path.suffix.lower()) not in MAX_BYTES:
        remedy = "Models end in .gltf, .glb, .obj, .stl, .ply, .blend, .fbx or .dae. "
        remedy += "Convert it, or leave it out of `files`."
        raise AssetError("this is not a kind of model that can be read", path, remedy=remedy)
    refuse_huge(path)
    refuse_placeholder(path)
    if suffix in scene_links.SUFFIXES:
        from . import blender

        return blender.read(rule, roots, table.tangents)
    if suffix == ".obj":
        from . import obj

        return obj.read(rule, roots)
    if suffix in (".ply", ".stl"):
        from . import ply, stl

        return ply.read(path, roots) if suffix == ".ply" else stl.read(path)
    return gltf.read(path, roots)
