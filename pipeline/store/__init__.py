"""Traces, and the bytes that they name, by hash: on this machine, and shared by a team."""
