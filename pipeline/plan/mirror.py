"""Which sources ship as they are."""

from collections.abc import Callable

from pipeline.files import globs
from pipeline.plan.jobs import MIRROR, Job, task_safe
from pipeline.plan.sources import Sources
from pipeline.settings import MirrorSettings, Settings

PYTHON = (".py", ".pyc", ".pyi", ".pyw")
AUTHORING = (
    *(".psd", ".psb", ".xcf", ".kra", ".ora", ".clip", ".procreate", ".pdn", ".afphoto", ".afdesign", ".ai"),
    *(".aseprite", ".ase", ".pyxel", ".tps", ".tiled-project", ".tiled-session"),
    *(".blend", ".max", ".ma", ".mb", ".c4d", ".ztl", ".zpr", ".spp", ".sbs"),
    *(".aup", ".aup3", ".flp", ".als", ".rpp", ".xlsx", ".xls", ".ods"),
)


def why_not_mirrored(mirror: MirrorSettings) -> Callable[[str], str]:
    """A function from the key of a source that nothing takes to the reason, or to "" if it is mirrored."""
    listed = tuple(f".{extension.lstrip('*.').lower()}" for extension in mirror.extensions or ())

    def reason(key: str) -> str:
        lower = key.lower()
        if lower.endswith(PYTHON):
            return "it is a Python file"
        if mirror.extensions is None:
            return "it is an authoring file" if lower.endswith(AUTHORING) else ""
        return "" if lower.endswith(listed) else "its extension is not in [mirror] extensions"

    return reason


def mirror_jobs(settings: Settings, sources: Sources, taken: set[str]) -> list[Job]:
    reason = why_not_mirrored(settings.mirror)
    also = set(filter(globs.selector(settings.mirror.also), sources.keys)) if settings.mirror.also else ()
    built = f"{settings.folders.built}/"
    jobs: dict[str, Job] = {}
    for key in sources.keys:
        name = sources.files[key]
        if key in also or not (name in taken or reason(key)):
            folder = key.rpartition("/")[0]
            if folder not in jobs:
                jobs[folder] = Job(f"{MIRROR}:{task_safe(folder) or '.'}", MIRROR, [], [])
            job = jobs[folder]
            job.inputs.append(name)
            job.outputs.append(built + key)
    return list(jobs.values())
