"""An atlas as constants and tables in one C header."""

from collections.abc import Iterable

from pipeline.formats.c_source import (
    Names,
    float_literal,
    header_file,
    identifier,
    search_function,
    string_literal,
)
from pipeline.sprites.frames import Frame

from .packed import Packed

TYPES = """\
typedef struct {prefix}_page {{
    const char *key; /* its file, below the built folder */
    int w, h;
}} {prefix}_page;

typedef struct {prefix}_frame {{
    const char *name;
    int page, x, y, w, h;
    int rotated;                  /* 1: turned {direction} on its page, where it covers h by w */
    int offset_x, offset_y;       /* of these pixels in the untrimmed picture */
    int source_w, source_h;       /* the untrimmed picture */
    float pivot_x, pivot_y;       /* in pixels from its top left */
    int left, top, right, bottom; /* the borders of a nine-slice, or 0 */
}} {prefix}_frame;

typedef struct {prefix}_step {{
    int frame, milliseconds;
}} {prefix}_step;

typedef struct {prefix}_animation {{
    const char *name;
    int first_step, step_count; /* in {prefix}_steps */
    int loop;
}} {prefix}_animation;"""


def c_header(scales: list[Packed]) -> str:
    """Constants and animations are the same at every scale; each scale has its own pages and frames."""
    first, names = scales[0], Names()
    name, direction = first.table.name, "clockwise" if first.sheet.layout.clockwise else "anticlockwise"
    prefix = identifier(name)
    frame_ids = {
        key: names.claim(identifier(name, key, upper=True), f"the frame {key!r}", frame.path)
        for key, frame in first.frames.items()
    }
    animation_ids = [
        names.claim(identifier(name, "anim", key, upper=True), f"the animation {key!r}", animation.path)
        for key, animation in first.animations.items()
    ]
    parts = [
        TYPES.format(prefix=prefix, direction=direction),
        _enum([*frame_ids.values(), f"{prefix}_frame_count"]),
        _enum([*animation_ids, f"{prefix}_animation_count"]),
        _order(f"{prefix}_frames_by_name", list(first.frames)),
        _order(f"{prefix}_animations_by_name", list(first.animations)),
    ]
    for packed in scales:
        ending = "" if packed.scale == 1 else f"_{packed.scale:g}x".replace(".", "_")
        pages = [
            (string_literal(packed.image_key(n)), *page.size) for n, page in enumerate(packed.sheet.pages)
        ]
        frames = [_frame(packed, frame) for frame in packed.frames.values()]
        parts += [
            f"enum {{ {prefix}_page_count{ending} = {len(pages)} }};",
            _table(f"{prefix}_page {prefix}_pages{ending}", pages),
            _table(f"{prefix}_frame {prefix}_frames{ending}", frames),
            _finder(prefix, "frame", f"find{ending}", f"frames{ending}"),
        ]

    all_steps: list[tuple[str, int]] = []
    animations = []
    for key, animation in first.animations.items():
        run = [(frame_ids[frame], time) for frame, time in animation.steps()]
        animations.append((string_literal(key), len(all_steps), len(run), int(animation.mode != "once")))
        all_steps += run
    # C has no empty arrays.
    parts.append(_table(f"{prefix}_step {prefix}_steps", all_steps or [(0, 0)]))
    parts.append(_table(f"{prefix}_animation {prefix}_animations", animations or [('""', 0, 0, 0)]))
    parts.append(_finder(prefix, "animation", "find_animation", "animations"))
    return header_file(f"{name}.h", "\n\n".join(parts), ["<stddef.h>", "<string.h>"], extern_c=False)


def _order(array: str, names: list[str]) -> str:
    """The indices of the names in the order of `strcmp`, which for UTF-8 is that of Python's strings."""
    indices = sorted(range(len(names)), key=names.__getitem__) or [0]
    lines = (", ".join(map(str, indices[at : at + 16])) for at in range(0, len(indices), 16))
    return f"static const int {array}[] = {{\n    " + ",\n    ".join(lines) + "\n};"


def _finder(prefix: str, kind: str, function: str, table: str) -> str:
    signature = f"static inline const {prefix}_{kind} *{prefix}_{function}(const char *name)"
    row, count = f"{prefix}_{table}[{prefix}_{kind}s_by_name[middle]]", f"{prefix}_{kind}_count"
    search = search_function(signature, count, f"{prefix}_{kind} ", row, "strcmp(name, row->name)")
    return f"/* The {kind} with this name, or NULL. */\n{search}"


def _frame(packed: Packed, frame: Frame) -> tuple[object, ...]:
    page, x, y, rotated = packed.sheet.places[frame.name]
    pivot = (float_literal(round(value, 4), single=True) for value in frame.pivot or (0, 0))
    where = (page, x, y, *frame.pixels.size, int(rotated), *frame.offset, *frame.size)
    return string_literal(frame.name, " "), *where, *pivot, *(frame.borders or (0, 0, 0, 0))


def _enum(members: list[str]) -> str:
    return "enum {\n    " + ",\n    ".join(members) + "\n};"


def _table(declaration: str, rows: Iterable[tuple[object, ...]]) -> str:
    lines = "".join(f"    {{{', '.join(map(str, row))}}},\n" for row in rows)
    return f"static const {declaration}[] = {{\n{lines}}};"
