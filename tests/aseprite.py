"""Writes Aseprite files, for what the corpus's files do not show."""

import struct
import zlib


def chunk(kind, data):
    return struct.pack("<IH", len(data) + 6, kind) + data


def text(value):
    return struct.pack("<H", len(value.encode())) + value.encode()


def layer(name="layer", flags=1, kind=0, level=0, blend=0, opacity=255, tileset=0):
    fields = struct.pack("<3H4xHB3x", flags, kind, level, blend, opacity) + text(name)
    return chunk(0x2004, fields + struct.pack("<I", tileset) * (kind == 2))


def _cel(index, kind, data, x=0, y=0, opacity=255, z=0):
    return chunk(0x2005, struct.pack("<HhhBHh5x", index, x, y, opacity, kind, z) + data)


def cel(index, image, **where):
    return _cel(index, 2, struct.pack("<HH", *image.size) + zlib.compress(image.tobytes()), **where)


def linked(index, frame, **where):
    return _cel(index, 1, struct.pack("<H", frame), **where)


FLIP_X, FLIP_Y, DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def tilemap(index, width, height, tiles, **where):
    header = struct.pack("<3H4I10x", width, height, 32, DIAGONAL - 1, FLIP_X, FLIP_Y, DIAGONAL)
    return _cel(index, 3, header + zlib.compress(struct.pack(f"<{len(tiles)}I", *tiles)), **where)


def tileset(*images):
    data = zlib.compress(b"".join(image.tobytes() for image in images))
    header = struct.pack("<3IHH16x", 0, 6, len(images), *images[0].size) + text("tiles")
    return chunk(0x2023, header + struct.pack("<I", len(data)) + data)


def palette(*colours):
    entries = b"".join(struct.pack("<H4B", 0, *colour) for colour in colours)
    return chunk(0x2019, struct.pack("<3I8x", len(colours), 0, len(colours) - 1) + entries)


def old_palette(*colours):
    return chunk(0x0004, struct.pack("<HBB", 1, 0, len(colours)) + b"".join(map(bytes, colours)))


def tags(*each):
    """Each is a name, the first and last frame, the direction and the repeat count."""
    entries = b"".join(struct.pack("<HHBH10x", *numbers) + text(name) for name, *numbers in each)
    return chunk(0x2018, struct.pack("<H8x", len(each)) + entries)


def slice_(name, bounds, centre=(), pivot=()):
    numbers = (0, *bounds, *centre, *pivot)
    header = struct.pack("<II4x", 1, bool(centre) + 2 * bool(pivot)) + text(name)
    return chunk(0x2022, header + struct.pack(f"<{len(numbers)}i", *numbers))


def aseprite(size, *frames, bits=32, flags=1, transparent=0, durations=None):
    """Each frame is a list of chunks."""
    body = b""
    for chunks, duration in zip(frames, durations or [100] * len(frames), strict=True):
        data = b"".join(chunks)
        body += struct.pack("<I3H2xI", len(data) + 16, 0xF1FA, len(chunks), duration, len(chunks)) + data
    fields = (len(body) + 128, 0xA5E0, len(frames), *size, bits, flags, 100, transparent)
    return struct.pack("<I5HIH8xB99x", *fields) + body
