"""Definitions and their animations, from the files in `sprites`."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from pipeline import AssetError
from pipeline.pack import Anim, Def, Property, Seq, SeqMode
from pipeline.sprites import Animation, Frame, Sprites, load_sprites, trimmed

from .draft import Draft

FACING = re.compile(
    r"(up|down|front|back|north|south)?[-_ ]?(left|right|side|east|west)?|[ns]?[ew]?|[0-9]+", re.IGNORECASE
)


def add_sprites(draft: Draft, files: Mapping[str, Path], fps: float) -> None:
    sprites = load_sprites(files, trimmed if draft.trim else lambda frame: frame)
    draft.frames |= sprites.frames

    def define(name: str, cell: str, path: Path) -> Def:
        if name in draft.sprites:
            problem = f"this file and {draft.frames[draft.sprites[name].cell].path.name} both give '{name}'"
            raise AssetError(problem, path, remedy="Rename one of them, or leave one out of `sprites`.")
        draft.sprites[name] = draft.define(Def(name, cell, properties=list(_marks(draft.frames[cell]))))
        return draft.sprites[name]

    first_frames = {frame.path: frame for frame in reversed(sprites.frames.values())}
    for key, path in files.items():
        name = posixpath.splitext(key)[0].removesuffix(".9" if key.lower().endswith(".9.png") else "")
        cell = first_frames[path].name
        draft.sprite_files[key] = draft.sprite_cells[cell] = define(name, cell, path)

    played: dict[tuple[str, str, str], Animation] = {}
    for animation, (owner, action, facing) in list(_roles(sprites, set(draft.sprites))):
        durations, mode = animation.durations or [], SeqMode(animation.mode)
        draft.pack.seqs.append(Seq(animation.name, animation.frames, fps, durations, mode))
        if animation.tag is None and animation.name not in draft.sprites:
            define(animation.name, animation.frames[0], animation.path).seq = animation.name
        definition = draft.sprites.get(owner) or define(owner, animation.frames[0], animation.path)
        if not definition.seq and action.lower() in ("", "idle"):
            definition.seq = animation.name
        if action:
            if (other := played.setdefault((owner, action, facing), animation)) is not animation:
                problem = f"this file and {other.path.name} both give '{owner}' the action '{action}'"
                raise AssetError(problem, animation.path, remedy="Rename one of the two animations.")
            draft.pack.anims.append(Anim(owner, action, facing, animation.name))


def _marks(frame: Frame) -> Iterator[Property]:
    """A nine-slice's margins and Aseprite's slices."""
    for name, borders in (("borders", frame.borders), ("content", frame.content)):
        for side, size in (borders._asdict() if borders else {}).items():
            yield Property.of(f"@{name}.{side}", size)
    for name, bounds in dict(frame.slices).items():
        for measure, value in zip("xywh", bounds, strict=True):
            yield Property.of(f"@slices.{name}.{measure}", value)


def _roles(sprites: Sprites, named: set[str]) -> Iterator[tuple[Animation, tuple[str, str, str]]]:
    """Each animation, with the definition, the action and the facing that it is for."""
    runs = []
    for animation in sprites.animations.values():
        if animation.tag is None:
            runs.append(animation._replace(name=animation.name.rstrip("/")))
        else:
            action, _, facing = animation.tag.partition("/")
            owner = animation.name.removesuffix(f"/{animation.tag}") if animation.tag else animation.name
            yield animation, (owner, action, facing)

    runs_in = Counter(posixpath.dirname(run.frames[0]) for run in runs)
    for run in [*runs, *_unnumbered(sprites, named, set(runs_in))]:
        folder = posixpath.dirname(run.frames[0])
        # In walk/left/frame_1.png and walk/walk_1.png the file's name adds nothing to its folder's.
        last, stem = posixpath.basename(folder).lower(), posixpath.basename(run.name).lower()
        if folder and runs_in[folder] == 1 and (_faces(folder) or stem.endswith((last, "frame"))):
            run = run._replace(name=folder)
        yield run, _role(run.name, named)


def _unnumbered(sprites: Sprites, named: set[str], taken: set[str]) -> Iterator[Animation]:
    """Folders that are animations without a run of numbers: a lone 0.png, or anything in walk/left/."""
    folders = defaultdict(list)
    for name in sorted(named & sprites.frames.keys()):
        folders[posixpath.dirname(name)].append(name)
    for folder, names in folders.items():
        numbered = all(posixpath.basename(name).isdigit() for name in names)
        if (
            folder
            and folder not in taken
            and folder not in sprites.animations
            and (numbered or _faces(folder))
        ):
            yield Animation(folder, sprites.frames[names[0]].path, names)


def _faces(path: str) -> bool:
    return path.count("/") >= 2 and bool(FACING.fullmatch(posixpath.basename(path)))


def _role(name: str, named: set[str]) -> tuple[str, str, str]:
    """a/b/c may be a's action b facing c, or a/b's action c. A picture a/b or a decides, or else c does."""
    parent, last = posixpath.split(name)
    grandparent, middle = posixpath.split(parent)
    if not parent or name in named:
        return name, "", ""
    if parent not in named and (grandparent in named or _faces(name)):
        return grandparent, middle, last
    return parent, last, ""
