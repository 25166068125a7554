"""Joins the generators' drafts into one plan.

A `built:` glob matches what other rules plan, and those may use such globs too. So each generator is asked
once with no outputs known, and again whenever the answer to one of its globs has changed.
"""

from collections.abc import Callable

import msgspec

from pipeline.errors import AssetError, suggest
from pipeline.files import globs
from pipeline.files.folders import Folders
from pipeline.files.names import fold
from pipeline.modules import built_in_kinds
from pipeline.own_code import Code
from pipeline.plan import refusals
from pipeline.plan.catalogue import Catalogue
from pipeline.plan.drafts import Draft
from pipeline.plan.jobs import Job, Plan
from pipeline.plan.mirror import mirror_jobs
from pipeline.plan.sources import Sources
from pipeline.settings import ENGINE_TABLES, Settings
from pipeline.settings.document import Place

# The outputs that the ledger credits to a job.
History = Callable[[str], list[str]]


class Planner:
    def __init__(self, settings: Settings, sources: Sources, code: Code) -> None:
        self._settings = settings
        self._sources = sources
        self._code = code
        self.own_generators = sources.generator_modules()
        self._catalogue = Catalogue(settings.folders, [], {}, {})
        self._drafts: dict[str, Draft] = {}

    def plan(self, history: History, forecasts: bool = True) -> Plan:
        """Without `forecasts`, nothing is planned on what output patterns matched last time."""
        settings, drafts = self._settings, self._drafts
        outdated = [
            kind for kind in built_in_kinds() if kind in settings.document.tables
        ] + self.own_generators
        self._catalogue = Catalogue(settings.folders, [], {}, {})
        tables = sum(len(settings.document.array(name)) for name in settings.document.tables)
        for _ in range(tables + len(outdated) + 3):  # no chain is longer than this
            drafts.update({each: self.draft(each) for each in outdated})
            graph = Graph(settings, self._sources, list(drafts.values()), history, forecasts)
            outdated = [each for each, draft in drafts.items() if draft.notes.answers]
            if outdated:
                self._catalogue = Catalogue(settings.folders, graph.jobs, graph.makers, graph.origins())
                outdated = [each for each in outdated if not _still_holds(drafts[each], self._catalogue)]
            if not outdated:
                return _checked(settings, self._sources, list(drafts.values()), graph)
        raise refusals.cycle(outdated)

    def draft(self, generator: str) -> Draft:
        return Draft(generator, self._settings, self._sources, self._catalogue, self._code)

    def own_digest(self) -> str:
        """Of what the project's own generators planned; "" if it has none."""
        return "".join(self._drafts[each].digest() for each in self.own_generators)

    def own_digest_now(self, history: History) -> str:
        """The same if they are asked again, since their `rules()` may depend on anything."""
        drafts = [self.draft(each) for each in self.own_generators]
        if not self._drafts and any(
            draft.notes.answers for draft in drafts
        ):  # it takes a plan to answer them
            self.plan(history)
            return self.own_digest()
        return "".join(draft.digest() for draft in drafts)


def _still_holds(draft: Draft, catalogue: Catalogue) -> bool:
    return all(catalogue.answer(question) == answer for question, answer in draft.notes.answers.items())


class Graph:
    """The jobs of some drafts and of mirroring, and which must follow which."""

    def __init__(
        self, settings: Settings, sources: Sources, drafts: list[Draft], history: History, forecasts: bool
    ) -> None:
        self._folders = settings.folders
        rules = [job for draft in drafts for job, _ in draft.jobs]
        taken = {name for job in rules for name in job.inputs}.union(*(each.notes.taken for each in drafts))
        mirrors, self.warnings = mirror_jobs(settings, sources, rules, taken)
        self.makers = {name: job.name for job in mirrors + rules for name in job.outputs}
        self._patterned = [job for job in rules if job.patterns]
        self.patterns = globs.Patterns((each, job.name) for job in self._patterned for each in job.patterns)
        self.forecasts = self._forecasts(history)
        if forecasts:
            self.makers.update({name: job for job, names in self.forecasts.items() for name in names})
        self._owners = {job.name: owners for draft in drafts for job, owners in draft.jobs}
        self.awaited_by: dict[object, list[str]] = {}  # the jobs whose patterns each asker's globs may match
        for question, answer in (each for draft in drafts for each in draft.notes.answers.items()):
            self.awaited_by.setdefault(question.asker, []).extend(answer.awaited)
        self.needs: dict[str, list[str]] = {}
        self.unmade: list[tuple[Draft, str]] = []
        self.jobs = [self._link(job, draft) for draft in drafts for job, _ in draft.jobs] + mirrors

    def _forecasts(self, history: History) -> dict[str, list[str]]:
        declared = set(map(fold, self.makers)) if self._patterned else set()
        return {
            job.name: sorted(
                name for name in history(job.name) if job.may_write(name) and fold(name) not in declared
            )
            for job in self._patterned
        }

    def _link(self, job: Job, draft: Draft) -> Job:
        askers = filter(self.awaited_by.get, self._owners[job.name]) if self.awaited_by else ()
        awaited = sorted(name for asker in askers for name in self.awaited_by[asker])
        needs = []
        if any(map(self._folders.output_folder, job.inputs + job.reads)):
            inputs, reads = ([self._locate(name) for name in names] for names in (job.inputs, job.reads))
            job = msgspec.structs.replace(job, inputs=inputs, reads=reads)
            for name in inputs + reads:
                if name in self.makers:
                    needs.append(self.makers[name])
                elif writers := self.patterns.owners(name):
                    awaited += writers
                elif self._folders.output_folder(name) in (self._folders.built, self._folders.intermediate):
                    self.unmade.append((draft, name))
        if needs or awaited:
            self.needs[job.name] = list(dict.fromkeys(needs + awaited))
        return job

    def _locate(self, name: str) -> str:
        """A rule may name an intermediate output by the place that it would have in the built folder."""
        hidden = _as_intermediate(self._folders, name)
        made_there = name not in self.makers and (hidden in self.makers or self.patterns.owners(hidden))
        return hidden if made_there else name

    def origins(self) -> dict[str, frozenset[object]]:
        """For each job, the generators and tables whose work goes into its outputs."""
        origins = dict(self._owners)
        for job in refusals.in_order(self.needs):
            inherited = {origins.get(need, frozenset()) for need in self.needs.get(job, ())}
            origins[job] = origins.get(job, frozenset()).union(*inherited)
        return origins


def _as_intermediate(folders: Folders, name: str) -> str:
    key = name.removeprefix(f"{folders.built}/")
    return name if key == name else f"{folders.intermediate}/{key}"


def _checked(settings: Settings, sources: Sources, drafts: list[Draft], graph: Graph) -> Plan:
    problems = [problem for draft in drafts for problem in draft.notes.problems]
    # A glob that matches nothing is the likelier cause of an exception in the same `rules()`.
    errors = [
        error
        for draft in drafts
        if draft.error
        for error in (*(each for kind, each, _ in draft.notes.problems if kind == "error"), draft.error)
    ]
    errors += [
        problem
        for severity, problem, may_match_later in problems
        if severity == "error" and not may_match_later
    ]
    if errors:
        raise errors[0]
    _refuse_unknown_tables(settings, drafts)
    for draft, name in graph.unmade:
        remedy = "Name a source instead, or find other rules' outputs with a `built:` glob."
        raise AssetError(f"no rule writes the input {name}", draft.place, remedy=remedy)
    refusals.refuse_clashes(graph.jobs)
    refusals.in_order(graph.needs)

    # A generator may ask for the same glob twice.
    distinct = list({str(problem[1]): problem for problem in problems}.values())
    warnings = [problem for _, problem, may_match_later in distinct if not may_match_later] + graph.warnings
    warnings += [
        settings.document.error(Place("mirror"), f"'{glob}' matches no file", key="also")
        for glob in settings.mirror.also
        if not (glob.startswith("!") or sources.matching(globs.tidy(glob)))
    ]
    warnings += refusals.unportable_names(settings.folders, graph.makers, settings.options.values["platform"])
    if settings.strict and warnings:
        raise warnings[0]
    # A job with a pattern must run before the plan is final if a glob or a job may want its outputs.
    asked = {job for jobs in graph.awaited_by.values() for job in jobs}
    needed = {job for needs in graph.needs.values() for job in needs if job in graph.forecasts}
    return Plan(
        jobs=graph.jobs,
        makers=graph.makers,
        forecasts=graph.forecasts,
        needs=graph.needs,
        awaited=asked | needed,
        patterns=graph.patterns,
        warnings=warnings,
        unmatched_so_far=[
            (severity, problem) for severity, problem, may_match_later in distinct if may_match_later
        ],
    )


def _refuse_unknown_tables(settings: Settings, drafts: list[Draft]) -> None:
    known = {*ENGINE_TABLES, *built_in_kinds()}.union(*(draft.notes.kinds for draft in drafts))
    for name in settings.document.tables:
        if name not in known:
            raise settings.document.error(Place(name), f"there is no table '{name}'", suggest(name, known))
