"""A project under one set of options: its files, its plan, and which of its jobs are stale."""

import contextlib
import functools
import os
import sys
from collections.abc import Collection, Iterable, Mapping

from pipeline.engine import staleness
from pipeline.engine.records import Records
from pipeline.errors import AssetError
from pipeline.execute.facts import ABOUT_A_FILE, Facts
from pipeline.files.names import folder_of
from pipeline.files.stamp import Stamped
from pipeline.files.tree import FOLDER, Tree, hash_of
from pipeline.graphs import reachable
from pipeline.modules import is_built_in
from pipeline.plan.jobs import MIRROR, Job, Plan
from pipeline.plan.planner import History, Planner
from pipeline.plan.sources import Listening, Sources
from pipeline.settings import Settings
from pipeline.settings.document import FILE
from pipeline.system.programs import machine
from pipeline.trace import FORGOTTEN, Fingerprint, Request, Trace

CONFIGURATION = (FILE, "dodo.py", "doit.cfg", "pyproject.toml")


class Engine:
    """It remembers all that it finds out, so one that outlives a build must be told what has `changed`."""

    def __init__(self, root: str, variables: Mapping[str, str], caller: str) -> None:
        self.tree = Tree(root)
        for name in CONFIGURATION:
            self.tree.watch(name)
        self.settings = Settings(root, variables, caller)
        self.folders = self.settings.folders
        self.records = Records(self.folders)
        self.facts = Facts(self.tree)
        self.is_tidy = False  # the plan has no orphans, and the output folders have been swept
        self.listening: Listening = lambda listener: contextlib.nullcontext()  # to what planning reads
        self.notes: list[AssetError] = []  # what the sweep had to say
        self.has_uncounted_runs = False
        self.plans_made = 0
        self.links: list[str] = []  # among the sources
        self._planner: Planner | None = None
        self._sources: Sources | None = None
        self._plan: Plan | None = None
        self._saved_plan: Plan | None = None
        self._dirty: set[str] = set()  # the jobs that may be stale
        self._readers: dict[str, set[str]] | None = None
        self._code: dict[str, str] = {}

    @property
    def sources(self) -> Sources:
        if self._sources is None:
            self._sources = Sources(self.settings, self.tree, self.listening)
        return self._sources

    @property
    def planner(self) -> Planner:
        if self._planner is None:
            self._planner = Planner(self.settings, self.sources, self.facts.code)
        return self._planner

    def history(self) -> History:
        written = functools.cache(lambda: self.records.ledger.by_job())
        return lambda job: written().get(job, [])

    def plan(self) -> Plan:
        return self._plan or self.plan_again()

    def plan_again(self, forecasts: bool = True) -> Plan:
        self._plan, self._readers, self._code, self.is_tidy = None, None, {}, False
        self.plans_made += 1
        self.tree.known = self.records.hashes.entries
        self._plan = self.planner.plan(self.history(), forecasts)
        self._dirty, self.links = set(self._plan.by_name), self.sources.links
        return self._plan

    def drop_plan(self) -> None:
        self._plan = None

    def changed(self, names: Collection[str] | None) -> None:
        """These files may have been written, made or removed. None is for any file at all."""
        tree, sources = self.tree, self._sources
        if names is None or sources is None or any(map(tree.is_or_was_folder, names)):
            tree.forget(tree.seen.keys() - CONFIGURATION)
            self.facts.forget()
            self._sources = self._planner = self._plan = None
            return
        for name in names:
            was_there = bool(tree.seen.get(name)) or sources.has(name)
            tree.forget([name])
            touched = [name]
            if was_there != os.path.isfile(tree.path(name)) or sources.is_outdated_by(name):
                tree.forget(touched := [name, folder_of(name) or "."])
                tree.watch(touched[1])
            if self.folders.output_folder(name):
                self.is_tidy = False
            elif touched[1:] or name in sources.links:
                self._sources = self._planner = self._plan = None
            elif name in sources.planned_on:
                self._plan = None
            if self._plan:
                self._dirty.update(job for each in touched for job in self._readers_of(each))
            if name in self.facts.files or touched[1:]:
                self.facts.forget()
                self._dirty.update(self.records.traces.entries)
            tree.watch(name)

    def resume(self, stamped: Stamped, changed: list[str]) -> bool:
        """Take all but these files to be as the stamp says. False if more than their jobs may be stale."""
        seen, edited = stamped.seen(), set(changed)
        if not all(map(self.sources.has, edited)) or not edited.isdisjoint(stamped.tool_files):
            return False
        if self.records.signatures() != [seen.get(file) for file in self.records.files]:
            return False  # another build has had its turn since we looked
        if hash_of(self.plan().jobs) != stamped.jobs:
            return False
        for name in edited:
            del seen[name]
        tree = self.tree
        tree.unsure.update(name for name, mark in tree.seen.items() if seen.get(name, mark) != mark)
        tree.seen = seen | tree.seen
        tree.hard_linked.update(name for name, mark in stamped.singly.items() if mark)
        self.facts.variables.update(stamped.variables)
        self.facts.files.update(stamped.tool_files)
        self._dirty = {job for name in edited for job in self._readers_of(name)}
        self.is_tidy, self._saved_plan = not stamped.messages[0], self._plan
        for name in edited:
            tree.watch(name)
        return True

    def wrote(self, name: str) -> None:
        """Take note of a file that a task of the user's has written during a build."""
        self.tree.forget([name])
        self.tree.look(name)
        self.facts.forget()
        self._dirty.update(self._readers_of(name) if self._plan else ())

    def is_listed(self, folder: str) -> bool:
        """Whether a rule or a generator has listed it, and so may care for files that are no assets."""
        return self.tree.is_hashed(folder) or bool(self._sources and folder in self._sources.planned_on)

    def is_misplanned(self, name: str) -> bool:
        """Whether a source has come or gone since the scan. The tree may first have seen it after that."""
        return bool(self._sources and self._sources.is_outdated_by(name))

    def variables_read(self) -> set[str]:
        return self.facts.variables | (self._sources.variables if self._sources else set())

    def ask_own_generators(self) -> None:
        """Their `rules()` may depend on anything at all."""
        if self._plan and self.planner.own_digest_now(self.history()) != self.planner.own_digest():
            self._plan = None

    def dirty(self) -> list[Job]:
        """The jobs that may be stale, or may be once those before them have run."""
        plan = self.plan()
        if len(self._dirty) >= len(plan.jobs):
            return plan.jobs
        names = reachable(self._dirty, lambda job: plan.followers.get(job, ()))
        return [plan.by_name[name] for name in sorted(names) if name in plan.by_name]

    def why_stale(self, job: Job) -> str:
        """Why the job must run, or "" if it need not."""
        if job.name not in self._dirty:
            return ""
        try:
            if job.generator == MIRROR:
                pairs = self.outdated_copies(job)
                reason = staleness.naming([source for source, _ in pairs], "had no true copy")
            elif (trace := self.records.traces.entries.get(job.name)) is None:
                reason = staleness.NO_RECORD
            else:
                outputs = self.intact(job, self.plan().outputs_of(job))
                reason = staleness.why_stale(
                    self.request(job), trace, self.value_of, outputs, self.settings.strict
                )
        except (AssetError, OSError) as error:  # running it will report this properly
            return str(error)
        if not reason:
            self._dirty.discard(job.name)
        return reason

    def outdated_copies(self, job: Job) -> list[tuple[str, str]]:
        """Each a source and its output. A copy needs no trace: the ledger says what it was made from."""
        pairs, ledger = list(zip(job.inputs, job.outputs, strict=True)), self.records.ledger
        if self.folders.is_behind_link(folder_of(job.outputs[0])):
            return pairs
        shipped, start, content = ledger.shipped, len(self.folders.built) + 1, self.tree.hash
        return [
            (source, output)
            for source, output in pairs
            if not (entry := shipped.get(output[start:]) or ledger.get(output))
            or not entry.content == content(source) == content(output)
            or entry.job != job.name
        ]

    def request(self, job: Job) -> Request:
        folders, content = self.folders, self.tree.hash
        if job.generator not in self._code:
            # The same code can give other bytes on another host: line ends, floating point, native libraries.
            host = () if self.settings.cache.across_hosts else machine()
            code = self.facts.code.of_generator(job.generator)
            self._code[job.generator] = hash_of(job.generator, code, sys.version_info[:2], host)
        # A game's own rule is handed these paths whole, and may write any part of them into its outputs.
        spell = folders.portable if is_built_in(job.generator) else str
        names = [list(map(spell, each)) for each in (job.inputs, job.reads, job.patterns)]
        files = hash_of(folders.source, names, list(map(folders.portable, job.outputs)))
        fingerprint = Fingerprint(
            files, hash_of(job.params, job.settings, job.hermetic), self._code[job.generator]
        )
        return Request(job, {name: content(name) for name in job.inputs + job.reads}, fingerprint)

    def value_of(self, fact: str) -> str:
        return "unknown until other rules have run" if self.output_in(fact) else self.facts(fact)

    def output_in(self, fact: str) -> str:
        """The name that a fact is about, if what is there could depend on which other rules have run."""
        kind, _, name = fact.partition(":")
        folders = self.folders
        if kind not in ABOUT_A_FILE or (folder := folders.output_folder(f"{name}/")) is None:
            return ""
        plan = self.plan()
        all_ours = folder == folders.intermediate or (folder == folders.built and self.settings.sweep)
        is_output = (all_ours and kind == "file") or name in plan.makers or plan.patterns.owners(name)
        return name if is_output or self.tree.hash(name).endswith(FOLDER) else ""

    def intact(self, job: Job, outputs: list[str]) -> dict[str, str]:
        """The hash of each output, marked unless the ledger credits the job with just those bytes."""
        found, linked = {}, set(filter(self.folders.is_behind_link, set(map(folder_of, outputs))))
        for name in outputs:
            content, entry = self.tree.hash(name), self.records.ledger.get(name)
            is_ours = entry and entry[:2] == (job.name, content) and folder_of(name) not in linked
            found[name] = content if is_ours or not content else f"not {content}"
        return found

    def record(self, job: Job, trace: Trace, counts: bool) -> None:
        """Take note of a run, whether it failed or not."""
        self.records.traces.offer({job.name: trace})
        self._dirty.update([job.name, *self.plan().followers.get(job.name, ())])
        if counts:
            self._dirty.discard(job.name)
        self.has_uncounted_runs |= not counts
        if self._readers is not None:
            for name in trace.read(*ABOUT_A_FILE):
                self._readers.setdefault(name, set()).add(job.name)

    def forget(self, jobs: Iterable[str]) -> None:
        """Make these really run next time."""
        self.records.traces.offer(forgotten := dict.fromkeys(jobs, FORGOTTEN))
        self._dirty.update(forgotten)

    def save(self) -> None:
        """Keep what was learnt."""
        tree, traces = self.tree, self.records.traces
        is_whole = self.is_tidy and self._plan is not None and self._plan is not self._saved_plan
        if is_whole and self._plan:  # every file that still matters has been looked at
            self._saved_plan = self._plan
            traces.offer(dict.fromkeys(traces.entries.keys() - self._plan.by_name.keys()))
            self.records.hashes.offer(dict.fromkeys(tree.known.keys() - tree.seen.keys()))
        learnt, tree.learnt = tree.learnt, {}
        self.records.hashes.offer(learnt)
        self.records.compact()
        if self._sources:
            self._sources.save(is_whole)

    def _readers_of(self, name: str) -> Iterable[str]:
        """The jobs that read or write a file."""
        if self._readers is None:
            self._readers = {}
            for job in self.plan().jobs:
                trace = self.records.traces.entries.get(job.name) or Trace()
                if job.generator != MIRROR:  # whose outputs have their sources' keys
                    for each in (*job.inputs, *job.reads, *trace.read(*ABOUT_A_FILE)):
                        self._readers.setdefault(each, set()).add(job.name)
        is_source = name.startswith(f"{self.folders.source}/")
        output = f"{self.folders.built}/{self.folders.key(name)}" if is_source else name
        return [*self._readers.get(name, ()), *filter(None, [self.plan().makers.get(output)])]
