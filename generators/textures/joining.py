"""A rule's files as one stack of pictures: faces, layers, slices, or the channels of one picture."""

from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.textures.options import FLOATS
from pipeline.formats.textures.reading import read_texture
from pipeline.formats.textures.texture import CUBE, Picture, Shape, Stack, check_total, cropped, size_of

from .groups import FACES
from .settings import MAX_LAYERS, Textures


def read_source(rule: Rule, table: Textures) -> Stack:
    """A cube that comes as one picture is still that picture."""
    if "roles" not in rule.params and not table.channels:
        return _whole(rule, rule.inputs[0], table)
    files = _by_role(rule)
    if table.channels:
        from .channels import packed

        _require(files, table.endings(), rule.inputs[0], "end in")
        return Stack.of(
            packed({role: (path, _flat(rule, path, table)) for role, path in files.items()}, table)
        )
    if table.type == "cube":
        _require(files, list(FACES), rule.inputs[0], "are the faces")
        return Stack(CUBE, [_alike(rule, [files[face] for face in FACES], table)])
    numbers = sorted(map(int, files))
    if gap := next((number + 1 for number in numbers[:-1] if str(number + 1) not in files), None):
        problem = f"number {gap} is missing, so the layers after it do not have their files' numbers"
        rule.warn(problem, files[str(gap - 1)], remedy="Number the files without gaps.")
    if len(numbers) > MAX_LAYERS:
        raise AssetError(f"a texture has at most {MAX_LAYERS} layers", rule.inputs[0], remedy="Split it.")
    return _layered(table, _alike(rule, [files[str(number)] for number in numbers], table))


def _read(rule: Rule, path: Path, table: Textures) -> Stack:
    encoding = table.encoding()
    is_data, with_levels = not encoding.is_colour, encoding.mipmaps and not table.prefilter
    bits = 8
    if encoding.format in (*FLOATS, "r16") or (is_data and (encoding.format == "png" or table.channels)):
        bits = 32
    elif encoding.format == "png" and table.srgb is None:  # to warn if it looks like data
        bits = 16
    return read_texture(path, table.svg_size, bits, rule=rule, as_data=is_data, with_levels=with_levels)


def _whole(rule: Rule, path: Path, table: Textures) -> Stack:
    source = _read(rule, path, table)
    found = source.shape.type
    if table.type in (None, found) or (table.type, found) == ("cube", "2d"):
        return source
    if table.type == "array" and source.shape.layers:  # of cubes
        return source
    if found != "2d":
        problem = f'this file is of type "{found}", and its table says "{table.type}"'
        raise AssetError(problem, path, remedy="Remove `type`, to keep the file's own.")
    if not table.layers:
        problem = "this file's name does not end in the number of a layer"
        raise AssetError(problem, path, remedy="Number the files, or set `layers` to cut a strip.")
    return _layered(table, _cut_strip(path, source.levels[0][0], table.layers))


def _cut_strip(path: Path, strip: Picture, count: int) -> list[Picture]:
    """Along its longer side; a square one from the top down."""
    width, height = size_of(strip)
    if max(width, height) % count:
        problem = f"a strip of {width}x{height} cannot be cut into {count} equal layers"
        raise AssetError(problem, path, remedy="Correct `layers`.")
    if width > height:
        return [cropped(strip, (place, 0), (width // count, height)) for place in range(count)]
    return [cropped(strip, (0, place), (width, height // count)) for place in range(count)]


def _layered(table: Textures, pictures: list[Picture]) -> Stack:
    return Stack(
        Shape(depth=len(pictures)) if table.type == "3d" else Shape(layers=len(pictures)), [pictures]
    )


def _by_role(rule: Rule) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path, role in zip(rule.inputs, rule.params.get("roles", [""]), strict=True):
        if not role:
            problem = "this file's name has none of the endings in `channels`"
            raise AssetError(problem, path, remedy="Leave it out of the table's `files`.")
        if files.setdefault(role, path) != path:
            problem = f"this file and {files[role].name} are the same part of one texture"
            raise AssetError(problem, path, remedy="Leave one of them out of the table's `files`.")
    return files


def _require(files: dict[str, Path], roles: list[str], path: Path, verb: str) -> None:
    if missing := [role for role in roles if role not in files]:
        problem = f"this file's texture lacks the files that {verb} {', '.join(missing)}"
        raise AssetError(
            problem, path, remedy="Add them beside it, and see that the table's `files` has them."
        )


def _flat(rule: Rule, path: Path, table: Textures) -> Picture:
    source = _read(rule, path, table)
    if source.shape.type != "2d":
        problem = f'this file is of type "{source.shape.type}", and cannot be a part of another texture'
        raise AssetError(problem, path, remedy="Give it a table of its own.")
    return source.levels[0][0]


def _alike(rule: Rule, paths: list[Path], table: Textures) -> list[Picture]:
    pictures = [_flat(rule, paths[0], table)]
    width, height = size = size_of(pictures[0])
    check_total(paths[0], len(paths), size)
    for path in paths[1:]:
        pictures.append(_flat(rule, path, table))
        if (found := size_of(pictures[-1])) != size:
            problem = f"this is {found[0]}x{found[1]}, but {paths[0].name} is {width}x{height}"
            raise AssetError(problem, path, remedy="Give all the files of a texture one size.")
    return pictures
