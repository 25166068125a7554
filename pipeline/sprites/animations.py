"""An animation: frames in order, and their timing."""

from pathlib import Path
from typing import Literal, NamedTuple

from .by_name import setting_for
from .settings import SpriteTable

Mode = Literal["loop", "once", "ping-pong"]


class Animation(NamedTuple):
    name: str  # "walk" for walk_1.png and walk/1.png, "hero/walk" for a tag of hero.aseprite
    path: Path  # the file of its first frame
    frames: list[str]
    durations: list[int] | None = None  # milliseconds for each frame, where `fps` does not hold
    mode: Mode = "loop"
    # What follows its sprite's name in `name`: "walk" or "walk/left", from a tag, a sheet or `naming`.
    # It is "" for all the frames of a file, and None for a run of numbered pictures.
    tag: str | None = None
    fps: float = 12

    @classmethod
    def of_sprite(
        cls,
        sprite: str,
        tag: str,
        path: Path,
        frames: list[str],
        durations: list[int] | None = None,
        mode: Mode = "loop",
    ) -> "Animation":
        return cls(f"{sprite}/{tag}" if tag else sprite, path, frames, durations, mode, tag)

    def timed(self, table: SpriteTable) -> "Animation":
        """With the speed and the mode that a table gives it."""
        playback = setting_for(self.name, table.animations)
        fps, mode = (playback.fps, playback.mode) if playback else (None, None)
        return self._replace(
            durations=None if fps else self.durations, fps=fps or table.fps, mode=mode or self.mode
        )

    def steps(self) -> list[tuple[str, int]]:
        """Each frame's name and milliseconds, once through. A ping-pong comes back, less both ends."""
        durations = self.durations or [round(1000 / self.fps)] * len(self.frames)
        forth = list(zip(self.frames, durations, strict=True))
        return forth + forth[-2:0:-1] if self.mode == "ping-pong" else forth
