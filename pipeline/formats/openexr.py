"""OpenEXR pictures, through the format's own library."""

import io
from pathlib import Path

import numpy as np
import OpenEXR

from pipeline.errors import AssetError, warn
from pipeline.formats.images import claims
from pipeline.formats.images.files import check_size, warn_of_pixel_shape
from pipeline.pictures.floats import Array, times_alpha
from pipeline.pictures.primaries import to_bt709

EXPORT = "Save it as a flat EXR of one layer, with the channels R, G and B."
MAIN_LAYERS = ("", "combined", "rgba", "rgb", "beauty")  # what renderers call the finished picture


def decode(path: Path, data: bytes, as_data: bool) -> Array:
    """Rows of floats from the top, over the display window. Colour's alpha is made straight."""
    for part in OpenEXR.File(io.BytesIO(data), header_only=True).parts:
        for window in "dataWindow", "displayWindow":
            first, last = part.header[window]
            check_size(path, *(int(end) - int(start) + 1 for start, end in zip(first, last, strict=True)))
        if part.header["type"] in (OpenEXR.deepscanline, OpenEXR.deeptile):
            raise AssetError("a deep OpenEXR file is not supported", path, remedy=EXPORT)
        if any(channel.xSampling * channel.ySampling > 1 for channel in part.header["channels"]):
            raise AssetError("OpenEXR's luminance and chroma form is not supported", path, remedy=EXPORT)
        if part.header.get("envmap") == OpenEXR.ENVMAP_CUBE:
            remedy = "Turn it into a panorama: `exrenvmap -l`."
            raise AssetError("OpenEXR's own cube maps are not supported", path, remedy=remedy)
    parts = OpenEXR.File(io.BytesIO(data), separate_channels=True).parts
    if not parts:
        raise ValueError("its pixels cannot be read")
    if len(parts) > 1:
        warn(f"only the first of the file's {len(parts)} parts is used", path, remedy=EXPORT)
    header = parts[0].header
    bands = _bands(path, {name: channel.pixels for name, channel in parts[0].channels.items()})

    (left, top), (right, bottom) = header["displayWindow"]
    x, y = header["dataWindow"][0] - (left, top)
    rows = np.zeros((bottom - top + 1, right - left + 1, 4), np.float32)
    rows[..., 3] = 3 not in bands
    for band, pixels in bands.items():
        shown = pixels[max(0, -y) : max(0, len(rows) - y), max(0, -x) : max(0, rows.shape[1] - x)]
        rows[max(0, y) :, max(0, x) :, band][: shown.shape[0], : shown.shape[1]] = shown
    if as_data:
        return rows
    warn_of_pixel_shape(path, claims.pixel_shape(header["pixelAspectRatio"], 1))
    if not rows[..., 3].any():  # an alpha channel that was never filled in
        rows[..., 3] = rows.any()
    elif 3 in bands:
        rows = times_alpha(rows, -1)
    return to_bt709(rows, header["chromaticities"]) if "chromaticities" in header else rows


def _bands(path: Path, channels: dict[str, Array]) -> dict[int, Array]:
    """The main layer's pixels for red, green, blue and alpha, where it has them. One channel is grey."""
    layers: dict[str, dict[str, str]] = {}
    for name in channels:
        layer, _, letter = name.rpartition(".")
        layers.setdefault(layer, {})[letter.upper()] = name
    main = [layer for layer in layers if layer.rpartition(".")[2].lower() in MAIN_LAYERS]
    coloured = [layer for layer in [*main, *layers] if "R" in layers[layer]]
    letters = layers[(coloured or main or list(layers))[0]]

    colours = [letter for letter in letters if letter != "A"]
    order = list("RGB" if {*colours} & {*"RGB"} else "XYZ" if {*colours} >= {*"XY"} else "")
    if len(letters) == 1 or len(colours) == 1 or not order:
        grey = "Y" if "Y" in letters else (colours or ["A"])[0]
        order = [grey] * 3
    chosen = {band: letters[letter] for band, letter in enumerate(order) if letter in letters}
    if colours and "A" in letters:
        chosen[3] = letters["A"]
    if others := sorted({*channels} - {*chosen.values()}):
        warn(f"these channels are left out: {', '.join(others)}", path, remedy=EXPORT)
    return {band: channels[name] for band, name in chosen.items()}
