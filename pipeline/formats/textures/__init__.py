"""Texture files: PNG, WebP, JPEG, and GPU formats in KTX2 or DDS.

Importing this package loads no image library, so planning can ask for a file's extension.
PNG, WebP and JPEG need Pillow, zlib-ng and numpy; the GPU formats need `doit-assets[textures]`.
"""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgspec

from pipeline.formats.textures.options import PICTURES, WITHOUT_ALPHA, Container, Format, Options

if TYPE_CHECKING:
    from PIL import Image

    from pipeline.formats.textures.texture import Helper

__all__ = ["PICTURES", "WITHOUT_ALPHA", "Container", "Encoding", "Format", "with_encoding_keys"]

T = TypeVar("T", bound=msgspec.Struct)


class Encoding(Options):
    """How to store an image."""

    @classmethod
    def of(cls, table: msgspec.Struct, **changes: Any) -> "Encoding":
        """From the keys that a table has, and `changes` to them."""
        names = {field.name for field in dataclasses.fields(cls)} & {*table.__struct_fields__}
        return cls(**{name: getattr(table, name) for name in names} | changes)

    def encode(
        self, image: "Image.Image", size: tuple[int, int] | None = None, rule: "Helper | None" = None
    ) -> bytes:
        """The file for an RGBA image with straight alpha, scaled to `size` if that is given.

        With `rule`, each strip of rows is one of its parts, so an edit encodes only the strips that it
        changes. `uastc` and `etc1s` need a rule, to run their tool.
        A large image is encoded on all cores. One that the format cannot hold raises an AssetError.
        """
        from pipeline.formats.textures.texture import Stack
        from pipeline.formats.textures.writing import write_texture

        return write_texture(Stack.of(image), size or image.size, self, rule, in_parts=True)


def with_encoding_keys(*names: str) -> Callable[[type[T]], type[T]]:
    """A decorator that gives a table these fields of `Encoding` as keys; with no names, all that it lacks.

    A table cannot inherit them, since a Struct takes its fields from one line of bases only.
    """

    def decorate(table: type[T]) -> type[T]:
        keys = [
            (field.name, field.type, field.metadata.get("key_default", field.default))
            for field in dataclasses.fields(Encoding)
            if field.name not in table.__struct_fields__ and (field.name in names or not names)
        ]
        made = msgspec.defstruct(table.__name__, keys, bases=(table,), module=table.__module__, kw_only=True)
        return cast(type[T], made)

    return decorate
