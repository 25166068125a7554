"""An atlas's frames and animations, with what its table says about single ones."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Generic, TypeVar

from pipeline import AssetError, Rule
from pipeline.sprites import Animation, Borders, Frame, Sprites, load_sprites, scaled, trimmed

from .settings import Atlas

T = TypeVar("T")


class _ByName(Generic[T]):
    """Values under globs of names. A glob covers what is below its matches too, and the longest one wins."""

    def __init__(self, key: str, values: Mapping[str, T]) -> None:
        self.key, self.values, self.unused = key, values, set(values)
        self.globs = [(glob, _compile(glob)) for glob in sorted(values, key=lambda glob: (-len(glob), glob))]

    def get(self, name: str) -> T | None:
        matches = [glob for glob, pattern in self.globs if pattern.match(name)]
        self.unused.difference_update(matches)
        return self.values[matches[0]] if matches else None


def _compile(glob: str) -> re.Pattern[str]:
    from wcmatch.glob import CASE, FORCEUNIX, GLOBSTAR, translate

    patterns, _ = translate([glob, f"{glob}/**"], flags=CASE | FORCEUNIX | GLOBSTAR)
    return re.compile("|".join([rf"{re.escape(glob)}(/|\Z)", *patterns]))


class Sources:
    def __init__(self, rule: Rule, table: Atlas) -> None:
        self.table = table
        self.untrimmed = _ByName("untrimmed", dict.fromkeys(table.untrimmed, True))
        self.pivots = _ByName("pivots", table.pivots)
        self.nine_slices = _ByName("nine_slices", table.nine_slices)
        self.playbacks = _ByName("animations", table.animations)

        base = table.base.strip("/") + "/" if table.base else ""
        files: dict[str, Path] = {}
        for path in rule.inputs:
            key = rule.key(path)
            if not key.startswith(base):
                remedy = "Set `base` to a folder that holds all of the table's files."
                raise AssetError(f"this file is not below the atlas's base, {base}", path, remedy=remedy)
            if files.setdefault(key.removeprefix(base), path) != path:
                remedy = "Leave one of them out of the table's `files`."
                raise AssetError(f"both a source and an output have the key {key}", path, remedy=remedy)
        self.frames, animations = load_sprites(files, self._prepared, table.split_slices)
        self.animations = {name: self._timed(animation) for name, animation in animations.items()}
        for each in (self.untrimmed, self.pivots, self.nine_slices, self.playbacks):
            for glob in sorted(each.unused):
                names: Iterable[str] = self.animations if each is self.playbacks else self.frames
                remedy = "".join(f"Names look like {name!r}." for name in list(names)[:1])
                problem = f"{glob!r} in `{each.key}` matches nothing in the atlas {table.name!r}"
                rule.warn(problem, "assets.toml", remedy=remedy)

    def at(self, scale: float) -> Sprites:
        frames = self.frames
        if scale != 1:
            nearest, srgb = self.table.filter == "nearest", self.table.srgb
            frames = {
                name: self._trimmed(scaled(each, scale, nearest, srgb)) for name, each in frames.items()
            }
        return Sprites(frames, self.animations)

    def _prepared(self, frame: Frame) -> Frame:
        width, height = frame.size
        if pivot := self.pivots.get(frame.name) or (None if frame.pivot else self.table.pivot):
            frame = frame._replace(pivot=(pivot[0] * width, pivot[1] * height))
        if sides := self.nine_slices.get(frame.name):
            borders = Borders(*sides)
            if borders.left + borders.right > width or borders.top + borders.bottom > height:
                problem = f"the borders {list(sides)} do not fit in {frame.name!r}, which is {width}x{height}"
                raise AssetError(
                    problem, frame.path, remedy="`nine_slices` gives left, top, right and bottom."
                )
            frame = frame._replace(borders=borders)
        return self._trimmed(frame)

    def _trimmed(self, frame: Frame) -> Frame:
        whole = self.untrimmed.get(frame.name) or not self.table.trim
        return frame if whole else trimmed(frame, self.table.trim_threshold)

    def _timed(self, animation: Animation) -> Animation:
        playback = self.playbacks.get(animation.name)
        fps = playback and playback.fps
        if fps or not animation.durations:
            duration = round(1000 / (fps or self.table.fps))
            animation = animation._replace(durations=[duration] * len(animation.frames))
        return animation._replace(mode=(playback and playback.mode) or animation.mode)
