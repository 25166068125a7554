"""Rebuilding on change, and telling a running game what changed."""
