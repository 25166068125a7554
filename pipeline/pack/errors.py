"""The error that writing or reading a pack raises."""

from pipeline.errors import AssetError


class PackError(AssetError):
    """A pack that cannot be written as described, or cannot be read."""


class FetchError(PackError):
    """A read that failed in a way that asking a server again may cure."""


REBUILD = "Build the pack again, or copy all of its files again."
REOPEN = "Put both halves of one build in place and open the pack again; `hashed = true` makes deploys safe."
