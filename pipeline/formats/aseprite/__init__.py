"""Aseprite's .aseprite and .ase files: `read_aseprite` parses one, `render_frame` draws a frame of it."""

from .document import Document, Slice, Tag
from .reading import read_aseprite
from .rendering import render_frame

__all__ = ["Document", "Slice", "Tag", "read_aseprite", "render_frame"]
