"""The plan: plain data, with every path as a name."""

import msgspec

from pipeline.errors import AssetError
from pipeline.scan.globs import pattern_matcher
from pipeline.scan.hashes import digest
from pipeline.settings.folders import fold, folders_above

MIRROR = "mirror"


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


class Plan(msgspec.Struct):
    jobs: list[Job]
    # The name of the job that writes each output. For output patterns this is a forecast: what they
    # matched last time.
    makers: dict[str, str]
    forecasts: dict[str, list[str]]
    # The jobs that each job must follow.
    needs: dict[str, list[str]]
    # The jobs whose forecast other jobs were planned on. If one turns out wrong, we plan again.
    awaited: set[str]
    sources: dict[str, str]
    links: list[str]
    warnings: list[AssetError]
    # Globs that matched nothing, which is a problem only if the forecasts hold.
    doubts: list[tuple[str, AssetError]]
    has_own_generators: bool

    def outputs_of(self, job: Job) -> list[str]:
        """The declared ones, and then those that its patterns are forecast to match."""
        return job.outputs + self.forecasts.get(job.name, [])

    def in_the_way(self, names: list[str]) -> list[str]:
        """Those of some other files that could not lie beside the outputs on every system."""
        patterned = [job for job in self.jobs if job.patterns]
        files = set(map(fold, self.makers))
        patterns = [fold(pattern) for job in patterned for pattern in job.patterns]
        folders = folders_above([*files, *patterns])

        def clashes(name: str) -> bool:
            places = {fold(name), *folders_above([fold(name)])}
            matched = any(pattern_matcher(pattern)(place) for pattern in patterns for place in places)
            return matched or fold(name) in folders or not files.isdisjoint(places)

        # What a pattern matches as it is spelt can simply be replaced.
        return [name for name in names if not any(job.may_write(name) for job in patterned) and clashes(name)]

    def digest(self) -> str:
        return digest(msgspec.json.encode([self.jobs, [str(each) for each in self.warnings]]))


def task_safe(text: str) -> str:
    """doit reads `=` as a variable and `*` as a wildcard; `:` separates the parts of our names."""
    for special in "%=*:":
        text = text.replace(special, f"%{ord(special):02X}")
    return text
