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
        files = set(map(fold, self.makers))
        taken = files | folders_above(files)
        patterned = [job for job in self.jobs if job.patterns]

        def is_respelt(name: str) -> bool:
            alike = (pattern_matcher(fold(each))(fold(name)) for job in patterned for each in job.patterns)
            return any(alike) and not any(job.may_write(name) for job in patterned)

        return [
            name
            for name in names
            if fold(name) in taken or not files.isdisjoint(folders_above([fold(name)])) or is_respelt(name)
        ]

    def digest(self) -> str:
        return digest(msgspec.json.encode([self.jobs, [str(each) for each in self.warnings]]))


def task_safe(text: str) -> str:
    """doit reads `=` as a variable and `*` as a wildcard; `:` separates the parts of our names."""
    for special in "%=*:":
        text = text.replace(special, f"%{ord(special):02X}")
    return text
