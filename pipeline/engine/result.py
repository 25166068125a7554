"""What the user is told of one task."""

import msgspec

from pipeline.errors import AssetError


class Result(msgspec.Struct):
    verb: str = ""  # "built" or "restored", for a rule
    copied: list[str] = []
    removed: list[str] = []
    printed: str = ""
    notes: list[AssetError] = []
    warnings: list[AssetError] = []
    errors: list[AssetError] = []
    failed_before: bool = False  # and its errors have been shown

    @property
    def failed(self) -> bool:
        return bool(self.errors or self.failed_before)
