"""A font file with only the chosen characters."""

import io

import uharfbuzz as hb

from .settings import Fonts
from .typeface import Typeface

LICENCE_NAMES = (13, 14)  # most free fonts require that their licence travels with them


def subset(typeface: Typeface, characters: str, table: Fonts) -> bytes:
    request = hb.SubsetInput()
    request.unicode_set.update({ord(character) for character in characters})
    request.name_id_set.update(set(LICENCE_NAMES))
    request.flags |= hb.SubsetFlags.NOTDEF_OUTLINE
    if table.axes:
        for tag, value in typeface.axes.items():
            request.pin_axis_location(typeface.face, tag, value)
    try:
        data: bytes = hb.subset(typeface.face, request).blob.data
    except RuntimeError:
        raise typeface.damaged("its tables cannot be subset") from None
    return _as_woff2(typeface, data) if table.format == "woff2" else data


def _as_woff2(typeface: Typeface, data: bytes) -> bytes:
    from fontTools.ttLib import woff2

    file = io.BytesIO()
    try:
        woff2.compress(io.BytesIO(data), file)
    except ImportError:
        raise
    except Exception as error:  # fontTools raises every type there is on a damaged table
        raise typeface.damaged(repr(error)) from None
    return file.getvalue()
