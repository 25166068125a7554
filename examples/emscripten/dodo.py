"""Builds the game's assets: run `doit`. Tasks of your own can go below."""

from pipeline.tasks import Assets, Tasks

assets = Assets()
DOIT_CONFIG = assets.config


def task_assets() -> Tasks:
    """Turn the source assets into what the game ships."""
    yield from assets.tasks()
