"""Loop points, and the comments that hold them in Ogg, FLAC and MP3."""

from dataclasses import dataclass, replace

FORWARD, PING_PONG, BACKWARD = range(3)  # as in WAV's `smpl` chunk


@dataclass(frozen=True)
class Loop:
    start: int
    end: int  # the first frame after the loop
    direction: int = FORWARD
    plays: int = 0  # 0 is for ever

    def scaled(self, ratio: float) -> "Loop":
        """The length is rounded, not the end, so that a short loop keeps its pitch."""
        start = round(self.start * ratio)
        return replace(self, start=start, end=start + max(1, round((self.end - self.start) * ratio)))

    def within(self, frames: int) -> "Loop":
        return replace(self, start=min(self.start, frames - 1), end=min(self.end, frames))


def comments_for(loops: list[Loop]) -> dict[str, str]:
    return (
        {"LOOPSTART": f"{loops[0].start}", "LOOPLENGTH": f"{loops[0].end - loops[0].start}"} if loops else {}
    )


def add_comments(block: bytes, comments: dict[str, str]) -> bytes:
    """A Vorbis comment block, which Opus and FLAC use too, with more entries at its front."""
    count_at = 4 + int.from_bytes(block[:4], "little")  # after the encoder's name
    count = int.from_bytes(block[count_at : count_at + 4], "little") + len(comments)
    entries = [f"{name}={value}".encode() for name, value in comments.items()]
    added = b"".join(len(entry).to_bytes(4, "little") + entry for entry in entries)
    return block[:count_at] + count.to_bytes(4, "little") + added + block[count_at + 4 :]


def commented_loops(comments: dict[str, str], rate: int, frames: int) -> list[Loop]:
    """The loop in a file's comments, in any of the spellings that engines read."""
    found = {name.replace("_", "").replace("-", ""): value for name, value in comments.items()}
    start, length, end = (_position(found, name, rate) for name in ("LOOPSTART", "LOOPLENGTH", "LOOPEND"))
    if start is None and not length and not end:
        return []
    start = start or 0
    return [Loop(start, start + length if length else end or frames)]


def _position(comments: dict[str, str], name: str, rate: int) -> int | None:
    """A count of frames, or a time such as `1:02.5`."""
    text = comments.get(name, "").strip()
    if not text:
        return None
    if text.isdecimal():
        return int(text)
    parts = text.split(":")
    if len(parts) > 3 or not all(part.replace(".", "", 1).isdecimal() for part in parts):
        raise ValueError(f"its {name} comment, {text!r}, is neither a count of samples nor a time")
    return round(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))) * rate)
