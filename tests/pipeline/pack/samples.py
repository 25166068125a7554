"""The packs that the tests read. `everything` describes the files in frozen/, so it must not change."""

import hashlib
import struct

import xxhash

from pipeline.pack import (
    FLIP_X,
    Anim,
    BlobKind,
    Box,
    Cell,
    Def,
    Layer,
    Object,
    Pack,
    PageInfo,
    Placed,
    Point,
    Property,
    PropertyKind,
    Scene,
    Seq,
)
from pipeline.pack.layout import HEADER, TABLES, type_of

MEGABYTE = 1 << 20


def noise(size, seed):
    """Bytes that do not compress."""
    return hashlib.shake_128(str(seed).encode()).digest(size)


def of_blobs(blobs):
    pack = Pack()
    for key, data in blobs.items():
        pack.blob_put(key, BlobKind.BYTES, data)
    return pack


def resealed(meta):
    """Edited metadata with its checksum put right, as a faulty writer would make it."""
    return meta[:12] + struct.pack("<I", xxhash.xxh32_intdigest(meta[16:])) + meta[16:]


def miswrite(path, table, row, field, value):
    """Change a u32 of the metadata in a file, or a list's count, and reseal it."""
    meta, record = bytearray(path.read_bytes()), type_of(TABLES[table])
    [start] = struct.unpack_from("<I", meta, HEADER.size + 8 * list(TABLES).index(table))
    [offset] = [at + kind.size - 4 for name, at, kind in record.fields if name == field]
    struct.pack_into("<I", meta, start + row * record.size + offset, value)
    path.write_bytes(resealed(meta))


def small():
    pack = of_blobs({"note": b"hello"})
    pack.pages.append(PageInfo(name="mobs", w=4, h=2, blob="page/mobs"))
    pack.cells.append(Cell(key="goblin", page="mobs", x=0, y=0, w=2, h=2))
    pack.defs.append(Def(name="goblin", cell="goblin"))
    pack.seqs.append(Seq(name="goblin_walk_n", cells=["goblin"]))
    pack.anims.append(Anim(definition="goblin", action="walk", facing=2, seq="goblin_walk_n"))
    pack.scenes.append(Scene(name="hall", w=320, h=200))
    pack.placed.append(Placed(scene="hall", order=0, definition="goblin", x=10, y=10))
    pack.blob_put("page/mobs", BlobKind.RGBA, b"\x01\x02\x03\xff" * 8)
    return pack


def everything():
    """Every record, each field at some value of its own, and every way to store a blob."""
    pack = of_blobs(
        {
            "empty": b"",
            "twin/a": b"the same bytes " * 9,
            "twin/b": b"the same bytes " * 9,
            "two blocks": b"0123456" * (MEGABYTE // 7) + noise(300, "verbatim"),
            # UTF-8 and UTF-16 sort these two in opposite orders.
            "\uff5e wave": b"wave",
            "\U0001f409 dragon": b"dragon",
            "grid/floor": struct.pack("<6I", 1, 0, 1 | FLIP_X, 1, 1, 0),
            "grid/stamps": struct.pack("<iiIf", -3, 4, 1, 0.5),
        }
    )
    pack.blob_put("music.ogg", BlobKind.OGG, noise(100, "music"))
    for name in ("mobs", "attack", "tiles", "sky", "crates", "clouds"):
        pack.blob_put(f"page/{name}", BlobKind.RGBA, noise(8, name) * 256)
        pack.pages.append(PageInfo(name, 32, 16, f"page/{name}"))
    boxes = [Box(1, 2, 3, 4), Box(-5, 6, 7, 8)]
    pack.cells += [
        Cell("goblin/0", "mobs", 1, 2, 6, 7, Point(5, 10), Point(1, 3), 10, 12, boxes),
        Cell("goblin/1", "mobs", 8, 0, 10, 12, Point(5, 10)),
        Cell("goblin/2", "attack", 0, 0, 10, 12, Point(5, 10)),
        Cell("grass", "tiles", 0, 0, 16, 16),
        Cell("sky", "sky", 0, 0, 32, 16),
        Cell("crate", "crates", 0, 0, 20, 10),
        Cell("cloud", "clouds", 0, 0, 8, 8),
    ]
    frames = ["goblin/0", "goblin/1", "goblin/2"]
    pack.seqs += [
        Seq("walk", frames[:2], fps=10),
        Seq("swing", frames, durations=[100, 50, 200], mode="ping-pong"),
        Seq("fall", frames, fps=2, mode="once"),
    ]
    properties = [
        Property.of("title", 'Héllo "hall"\n'),
        Property.of("gold", -(2**62) - 1),
        Property.of("gravity", 9.81),
        Property.of("stats.boss", True),
        Property.of("glow", 0x11223344, PropertyKind.COLOUR),
        Property.of("door", 7, PropertyKind.OBJECT),
        Property("theme", PropertyKind.FILE, "music.ogg", type_name="Track"),
    ]
    slope = Object(shape="polygon", points=[Point(0, 16), Point(16, 0.5)], properties=properties[3:4])
    pack.defs += [
        Def("goblin", "goblin/0", "walk"),
        Def("grass", "grass", "", "tile", "Ground", Point(1, -2), Point(8, 9), [slope], properties[:2]),
        Def("torch", kind="light"),
        Def("crate", "crate"),
        Def("cloud", "cloud"),
    ]
    pack.anims += [
        Anim("goblin", "attack", "left", "swing"),
        Anim("goblin", "fall", "", "fall"),
        Anim("goblin", "walk", "2", "walk"),
    ]
    corners = (Point(-16, -32), Point(640, 0), Point(3, 4))
    pack.scenes += [
        Scene("hall", 320, 200, *corners, 0x102030FF, "Room", "a-1", ["music.ogg"], properties),
        Scene("yard", 64, 64),
        Scene("void", 1, 1),
    ]
    pack.layers += [
        Layer("hall", "sky", -1, kind="image", cell="sky", repeat_x=True, bounds=Box(0, 0, 32, 16)),
        Layer(
            *("hall", "floor", 1, 0, 11, "Floor", "tiles", False, False, False, Point(2, 3), Point(1, 1)),
            *(Point(2, 0.5), 0.75, 0xFF8040C0, "add", "hexagonal", "left-up", "x", "even", 6, Point(4, 5)),
            *(16, 17, -1, -2, 3, 2, Box(1000, 1000, 48, 32), "grid/floor", "", ["grass"], properties[2:]),
        ),
        Layer("yard", "leaves", 0, kind="stamps", blob="grid/stamps", tiles=["grass"], repeat_y=True),
        Layer("yard", "far", 5, kind="objects", parallax=Point(0.5, 1)),
    ]
    pack.objects += [
        Object("hall", 2, 7, "door", "Door", "b-2", "text", False, 1, 2, 3, 4, 45, [], "Exit", properties),
        Object("hall", 2, 3, "spawn", shape="point"),
    ]
    pack.placed += [
        Placed("hall", 1, "torch", 50, 50),
        Placed("hall", 2, "crate", 500, 0, rotation=90, sx=2),
        Placed("hall", 0, "goblin", 105, 110, 0.5, 3, 0, -1, 1, 0.25, 0xFF0000FF, False, 9, "Gob", "Boss"),
        Placed("yard", 0, "cloud", 9000, 9000, layer=5, properties=properties[:1]),
    ]
    return pack
