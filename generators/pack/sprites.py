"""Definitions and their animations, from the files in `sprites`."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pipeline import AssetError
from pipeline.pack import Anim, Def, Property, Seq, SeqMode
from pipeline.pack.flat import flatten
from pipeline.sprites.animations import Animation
from pipeline.sprites.frames import Frame
from pipeline.sprites.loading import Sprites
from pipeline.sprites.naming import faces
from pipeline.sprites.outlines import Contents, ReadFile

from .draft import Draft
from .images import boxes_of


def boxes_of_files(files: list[ReadFile]) -> list[dict[str, bytes]]:
    """For each file, its frames' collision boxes as the pack stores them, by the frames' names."""
    by_file = [Contents.of(Path(), file).frames for file in files]
    boxes = iter(boxes_of([(frame.pixels, frame.offset) for frames in by_file for frame in frames]))
    return [{frame.name: flatten("boxes", next(boxes))[0] for frame in frames} for frames in by_file]


def add_sprites(draft: Draft, sprites: Sprites) -> None:
    draft.sprite_frames.update(sprites.frames)
    draft.frames |= sprites.frames

    def define(name: str, cell: str) -> Def:
        draft.sprites[name] = draft.define(Def(name, cell, properties=_marks(draft.frames[cell])))
        return draft.sprites[name]

    for key, frames in sprites.files.items():
        for frame in frames:
            if frame.sprite not in draft.sprites:
                draft.sprite_cells[frame.name] = define(frame.sprite, frame.name)
            elif (other := draft.frames[draft.sprites[frame.sprite].cell].path) is not frame.path:
                problem = f"this file and {other.name} both give '{frame.sprite}'"
                remedy = "Rename one of them, or leave one out of `sprites`."
                raise AssetError(problem, frame.path, remedy=remedy)
        if frames:
            draft.sprite_files[key] = draft.sprites[frames[0].sprite]

    played: dict[tuple[str, str, str], Animation] = {}
    for animation, (owner, action, facing) in list(_roles(sprites, set(draft.sprites))):
        durations, mode = animation.durations or [], SeqMode(animation.mode)
        draft.pack.seqs.append(Seq(animation.name, animation.frames, animation.fps, durations, mode))
        if animation.tag is None and animation.name not in draft.sprites:
            define(animation.name, animation.frames[0]).seq = animation.name
        definition = draft.sprites.get(owner) or define(owner, animation.frames[0])
        if not definition.seq and action.lower() in ("", "idle"):
            definition.seq = animation.name
        if action:
            if (rival := played.setdefault((owner, action, facing), animation)) is not animation:
                problem = f"this file and {rival.path.name} both give '{owner}' the action '{action}'"
                raise AssetError(problem, animation.path, remedy="Rename one of the two animations.")
            draft.pack.anims.append(Anim(owner, action, facing, animation.name))


def _marks(frame: Frame) -> list[Property]:
    """A nine-slice's margins and Aseprite's slices."""
    marks = []
    for name, borders in (("borders", frame.borders), ("content", frame.content)):
        if borders:
            marks += [Property.of(f"@{name}.{side}", size) for side, size in borders._asdict().items()]
    for name, bounds in dict(frame.slices).items():
        marks += [
            Property.of(f"@slices.{name}.{measure}", n) for measure, n in zip("xywh", bounds, strict=True)
        ]
    return marks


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
    for run in runs:
        folder = posixpath.dirname(run.frames[0])
        # In walk/left/frame_1.png and walk/walk_1.png the file's name adds nothing to its folder's.
        last, stem = posixpath.basename(folder).lower(), posixpath.basename(run.name).lower()
        if folder and runs_in[folder] == 1 and (faces(folder) or stem.endswith((last, "frame"))):
            run = run._replace(name=folder)
        yield run, _role(run.name, named)


def _role(name: str, named: set[str]) -> tuple[str, str, str]:
    """a/b/c may be a's action b facing c, or a/b's action c. A picture a/b or a decides, or else c does."""
    parent, last = posixpath.split(name)
    grandparent, middle = posixpath.split(parent)
    if not parent or name in named:
        return name, "", ""
    if parent not in named and (grandparent in named or faces(name)):
        return grandparent, middle, last
    return parent, last, ""
