"""What `built:` globs can match: the outputs planned so far, and whose work went into each."""

from collections.abc import Iterable
from typing import NamedTuple

from pipeline.files import globs
from pipeline.files.folders import Folders
from pipeline.plan.jobs import Job


class Question(NamedTuple):
    glob: str
    excluded: tuple[str, ...]
    asker: object  # a table or a generator, from which its own work is hidden


class Answer(NamedTuple):
    matches: list[tuple[str, str]]  # key and name
    awaited: list[str]  # jobs with an output pattern that the glob may match


class Catalogue:
    def __init__(
        self,
        folders: Folders,
        jobs: Iterable[Job],
        makers: dict[str, str],
        origins: dict[str, frozenset[object]],
    ) -> None:
        self._makers = makers
        self._origins = origins
        self._names: dict[str, list[str]] = {}
        # Where both folders have a key, the shipped file is the later step, and is preferred.
        for folder in (folders.built, folders.intermediate):
            for name in makers:
                if folders.output_folder(name) == folder:
                    self._names.setdefault(name[len(folder) + 1 :], []).append(name)
        self._keys = globs.Keys(self._names)
        self._patterns = globs.Patterns(
            (folders.key(pattern), job.name)
            for job in jobs
            for pattern in job.patterns
            if folders.output_folder(pattern) != folders.generated
        )

    def generator_of(self, name: str) -> str | None:
        return self._makers.get(name, "").partition(":")[0] or None

    def answer(self, question: Question) -> Answer:
        def visible(job: str) -> bool:
            return question.asker not in self._origins.get(job, ())

        excluded = globs.selector(question.excluded)
        matches = []
        for key in self._keys.matching(question.glob):
            names = [name for name in self._names[key] if visible(self._makers[name])]
            if names and not excluded(key):
                matches.append((key, names[0]))
        awaited = [
            job
            for pattern, job in self._patterns.near(globs.literal_start(question.glob), longer_too=True)
            if visible(job) and globs.may_overlap(question.glob, pattern) and not excluded(pattern)
        ]
        return Answer(matches, awaited)
