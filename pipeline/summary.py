"""The line that ends a build. An idle `doit-assets build` prints it too, so it imports nothing."""


def summary_line(counts: dict[str, int], seconds: float, if_none: str = "nothing built") -> str:
    """Rules and mirrored files each count as one."""
    words = ("built", "restored", "removed", "failed", "skipped", "up to date")
    parts = [f"{counts[word]} {word}" for word in words if counts.get(word)]
    return f"{', '.join(parts) or if_none} in {seconds:.1f} s"
