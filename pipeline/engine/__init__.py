"""Decides what is stale and brings it up to date. It knows nothing of doit, and can outlive a command."""
