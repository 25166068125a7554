"""The modules here run inside Blender, which imports them by their bare names."""

from pathlib import Path

SCRIPT = Path(__file__).with_name("serve.py")
