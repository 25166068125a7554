"""Which sources ship as they are."""

from collections.abc import Callable

from pipeline.errors import AssetError
from pipeline.files import globs
from pipeline.files.names import fold
from pipeline.plan.companions import companions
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


def mirror_jobs(
    settings: Settings, sources: Sources, rules: list[Job], taken: set[str]
) -> tuple[list[Job], list[AssetError]]:
    """A job for each folder, and a warning for each mirrored file that will lack a picture."""
    reason = why_not_mirrored(settings.mirror)
    keys = {key for key in sources.keys if not (sources.files[key] in taken or reason(key))}
    if settings.mirror.also:
        keys.update(filter(globs.selector(settings.mirror.also), sources.keys))
    warnings = _add_companions(settings, sources, rules, taken, keys) if taken else []

    built = f"{settings.folders.built}/"
    jobs: dict[str, Job] = {}
    for key in filter(keys.__contains__, sources.keys):
        folder = key.rpartition("/")[0]
        if folder not in jobs:
            jobs[folder] = Job(f"{MIRROR}:{task_safe(folder) or '.'}", MIRROR, [], [])
        jobs[folder].inputs.append(sources.files[key])
        jobs[folder].outputs.append(built + key)
    return list(jobs.values()), warnings


def _add_companions(
    settings: Settings, sources: Sources, rules: list[Job], taken: set[str], keys: set[str]
) -> list[AssetError]:
    """Add the taken pictures that mirrored files name to `keys`, and warn of those that cannot ship."""
    needed = companions(settings.folders.root, sources, keys, taken)
    if not needed:
        return []
    reason = why_not_mirrored(settings.mirror)
    is_unwanted = globs.selector([glob[1:] for glob in settings.mirror.also if glob.startswith("!")])
    writers = {fold(name): job for job in rules for name in job.outputs}
    patterned = [job for job in rules if job.patterns]
    used = {name for job in rules for name in job.inputs + job.reads}
    warnings = []
    for key, naming in needed.items():
        name, output = sources.files[key], f"{settings.folders.built}/{key}"
        writer = writers.get(fold(output)) or next((job for job in patterned if job.may_write(output)), None)
        is_converted = writer and writer.inputs == [name] and not writer.patterns
        if is_converted or is_unwanted(key):
            continue
        obstacle = f"{writer.name} writes another file in its place" if writer else reason(key)
        # What a table holds back under other options, such as a debug build's, must not slip out.
        if obstacle := obstacle or ("" if name in used else "a table takes it, and does not ship it"):
            remedy = f'Leave it out of that table\'s globs, or accept this with [mirror] also = ["!{key}"].'
            problem = f"this names {key}, which does not ship: {obstacle}"
            warnings.append(AssetError(problem, sources.files[naming], remedy=remedy))
        else:
            keys.add(key)
    return warnings
