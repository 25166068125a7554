"""The plan: plain data, with every path as a name."""

import functools

import msgspec

from pipeline.errors import AssetError
from pipeline.files.globs import Patterns, pattern_matcher
from pipeline.files.names import fold, folders_above

MIRROR = "mirror"
GROUP = "assets"  # the task that all jobs' tasks are part of


class Job(msgspec.Struct, frozen=True):
    """One rule; or one folder's mirrored files, where each input is copied to the output beside it."""

    name: str  # "icon:icon.ico"
    generator: str
    inputs: list[str]
    outputs: list[str]
    reads: list[str] = []
    patterns: list[str] = []
    params: str = "{}"  # JSON
    settings: str = "{}"  # JSON
    hermetic: bool = False

    @property
    def subject(self) -> str | None:
        """The file that an error without a place of its own is about."""
        return self.inputs[0] if len(self.inputs) == 1 else self.outputs[0] if self.outputs else None

    @property
    def count(self) -> int:
        """What it adds to a build's last line, where a rule and a mirrored file are one each."""
        return len(self.outputs) if self.generator == MIRROR else 1

    def may_write(self, name: str) -> bool:
        return any(pattern_matcher(pattern)(name) for pattern in self.patterns)


class Plan(msgspec.Struct, dict=True):
    jobs: list[Job]
    # The name of the job that writes each output. For output patterns this is a forecast: what they
    # matched last time.
    makers: dict[str, str]
    forecasts: dict[str, list[str]]
    # The jobs that each job must follow.
    needs: dict[str, list[str]]
    # The jobs whose forecast other jobs were planned on. If one turns out wrong, we plan again.
    awaited: set[str]
    patterns: Patterns
    warnings: list[AssetError]
    # Globs that matched nothing, which is a problem only if the forecasts hold.
    unmatched_so_far: list[tuple[str, AssetError]]

    @functools.cached_property
    def by_name(self) -> dict[str, Job]:
        return {job.name: job for job in self.jobs}

    @functools.cached_property
    def followers(self) -> dict[str, list[str]]:
        """The reverse of `needs`."""
        followers: dict[str, list[str]] = {}
        for job, needs in self.needs.items():
            for need in needs:
                followers.setdefault(need, []).append(job)
        return followers

    @functools.cached_property
    def folded_makers(self) -> dict[str, str]:
        return {fold(name): job for name, job in self.makers.items()}

    @functools.cached_property
    def count(self) -> int:
        return sum(job.count for job in self.jobs)

    def outputs_of(self, job: Job) -> list[str]:
        """The declared ones, and then those that its patterns are forecast to match."""
        return job.outputs + self.forecasts.get(job.name, [])

    def in_the_way(self, names: list[str]) -> list[str]:
        """Those of some other files that could not lie beside the outputs on every system."""
        patterns = [fold(pattern) for job in self.jobs for pattern in job.patterns]
        folded = Patterns((pattern, "") for pattern in patterns)
        folders = folders_above([*self.folded_makers, *patterns])

        def clashes(name: str) -> bool:
            places = {name, *folders_above([name])}
            return name in folders or any(
                place in self.folded_makers or folded.owners(place) for place in places
            )

        # What a pattern matches as it is spelt can simply be replaced.
        return [name for name in names if not self.patterns.owners(name) and clashes(fold(name))]


def task_name(job: str) -> str:
    return f"{GROUP}:{job}"


def task_safe(text: str) -> str:
    """doit reads `=` as a variable and `*` as a wildcard; `:` separates the parts of our names."""
    for special in "%=*:":
        text = text.replace(special, f"%{ord(special):02X}")
    return text
