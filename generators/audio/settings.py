"""The `[[audio]]` table, and what each format can hold."""

from typing import Annotated, Literal

from msgspec import Meta

from pipeline import Table

HIGHEST_RATE = 192_000
ONLY_RATES = {
    "opus": (8000, 12000, 16000, 24000, 48000),
    "mp3": (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000),
}


class Audio(Table):
    format: Literal["ogg", "opus", "wav", "flac", "mp3"] = "ogg"
    sample_rate: Annotated[int, Meta(ge=8000, le=HIGHEST_RATE)] | None = None
    channels: Literal[1, 2] | None = None
    quality: Annotated[int, Meta(ge=0, le=100)] | None = None
    bits: Literal[16, 24] | None = None
    loudness: Annotated[float, Meta(ge=-60, le=0)] | None = None
    warn_larger: bool = True

    def __post_init__(self) -> None:
        rates = ONLY_RATES.get(self.format)
        if rates and self.sample_rate and self.sample_rate not in rates:
            raise ValueError(f"{self.format} has no sample_rate of {self.sample_rate}, only {rates}")
        if self.lossy and self.bits:
            raise ValueError(f"`bits` is for wav and flac; {self.format} takes `quality`")
        if not self.lossy and self.quality is not None:
            raise ValueError(f"`quality` is for ogg, opus and mp3; {self.format} takes `bits`")

    @property
    def lossy(self) -> bool:
        return self.format not in ("wav", "flac")

    def rate_for(self, source_rate: int) -> int:
        """The rate asked for, or else the lowest that the format has and that loses nothing."""
        if self.sample_rate:
            return self.sample_rate
        rates = ONLY_RATES.get(self.format, (min(source_rate, HIGHEST_RATE),))
        return next((rate for rate in rates if rate >= source_rate), rates[-1])
