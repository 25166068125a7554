"""MTL's maps as glTF's textures, which keep several maps in the channels of one image."""

from collections.abc import Callable
from dataclasses import replace

from pipeline import Rule

from .glb import Json
from .model import Model
from .mtl import Material, Texture
from .textures import about_texture

ONE_CHANNEL = ("-imfchan", "-mm")  # the options of a map that gives one number
CLAMP_TO_EDGE = 33071


def add_texture(model: Model, texture: Texture, view: int | None = None) -> Json:
    """Returns what a material holds of it. `view` holds an image that stands in for the file."""
    view = model.add_file(texture.path) if view is None else view
    entry = {"source": _index_of(model, "images", {"name": texture.path.stem, "bufferView": view})}
    if texture.clamp:
        entry["sampler"] = _index_of(model, "samplers", {"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE})
    info: Json = {"index": _index_of(model, "textures", entry)}
    if (texture.offset, texture.scale) != ((0, 0), (1, 1)):
        model.use_extension("KHR_texture_transform")
        offset = [texture.offset[0], 1 - texture.scale[1] - texture.offset[1]]  # glTF's v points down
        info["extensions"] = {"KHR_texture_transform": {"offset": offset, "scale": texture.scale}}
    return info


class Maps:
    """The textures that must be made or looked at. `map_pixels` loads Pillow, so it is imported late."""

    def __init__(self, rule: Rule, model: Model) -> None:
        self.model = model
        self._rule = rule
        self._views: dict[bytes, int] = {}  # Many materials often share their maps, and so one image.

    def masked(self, material: Material, picture: Texture | None, mask: Texture) -> Json:
        from .map_pixels import masked

        return self._pair(material, masked, picture, mask)

    def packed(
        self, material: Material, roughness: Texture | None, metal: Texture | None, exponent: float | None
    ) -> Json:
        from .map_pixels import packed

        return self._pair(material, packed, roughness, metal, exponent if roughness else None)

    def normals(self, material: Material) -> Json | None:
        """Either statement may name a normal map, a height map or a photograph. glTF has only the first."""
        if material.file("bump") == material.file("norm"):
            material.unused.pop("bump", None)
        for keyword in ("norm", "bump"):
            statement = material.unused.get(keyword)
            if not (statement and (texture := material.texture(keyword, "-bm"))):
                continue
            from .map_pixels import normals

            with about_texture(texture.path.name, self.model.path):
                content, made = self._rule.part(normals, texture.path)
            if content == "other":
                material.leave_out(statement, reason="it is not a normal map, and glTF has no height maps")
                continue
            if content == "curved":
                message = f"the normals of {texture.path.name} were saved with sRGB's curve, which is undone"
                self._rule.warn(message, material.path, statement.line, "Save them again as linear data.")
            info = add_texture(self.model, texture, self._view(made) if made else None)
            return info if texture.strength == 1 else info | {"scale": texture.strength}
        return None

    def _pair(
        self,
        material: Material,
        make: Callable[..., bytes],
        first: Texture | None,
        second: Texture | None,
        *more: object,
    ) -> Json:
        given = [each for each in (first, second) if each]
        names = " and ".join(each.path.name for each in given)
        if len({(each.offset, each.scale) for each in given}) > 1:
            message = f"{names} become one image, so the second one's -o and -s are left out"
            self._rule.warn(message, material.path, remedy="Give both maps the same -o and -s.")
        # Where a texture lies on the model does not change its pixels.
        bare = (each and replace(each, clamp=False, offset=(), scale=()) for each in (first, second))
        with about_texture(names, self.model.path):
            return add_texture(self.model, given[0], self._view(self._rule.part(make, *bare, *more)))

    def _view(self, image: bytes) -> int:
        if image not in self._views:
            self._views[image] = self.model.add_view(image)
        return self._views[image]


def _index_of(model: Model, kind: str, item: Json) -> int:
    items = model.document.get(kind, [])
    return int(items.index(item)) if item in items else model.add(kind, item)
