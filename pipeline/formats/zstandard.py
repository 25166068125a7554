"""Zstandard, which is part of Python from 3.14. Import this where it is needed: it belongs to an extra."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["zstd"]
