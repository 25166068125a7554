"""The `[[video]]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from pipeline import Table

SUFFIXES = {"webm": ".webm", "mp4": ".mp4", "mpeg1": ".mpg"}
MPEG1_RATES = {23.976: "24000/1001", 24: "24", 25: "25", 29.97: "30000/1001", 30: "30"}
MPEG1_RATES |= {50: "50", 59.94: "60000/1001", 60: "60"}


class Video(Table):
    format: Literal["webm", "mp4", "mpeg1"] = "webm"
    max_size: Annotated[int, Meta(ge=16)] | None = None
    fps: Annotated[float, Meta(ge=1, le=240)] | None = None
    quality: Annotated[int, Meta(ge=0, le=100)] = 60
    audio: bool = True
    warn_larger: bool = True

    def __post_init__(self) -> None:
        if self.format == "mpeg1" and self.fps and self.fps not in MPEG1_RATES:
            raise ValueError(f"mpeg1 has no fps of {self.fps:g}, only {tuple(MPEG1_RATES)}")
