"""The error that writing or reading a pack raises."""

from pipeline.errors import AssetError


class PackError(AssetError):
    """A pack that cannot be written as described, or cannot be read."""
