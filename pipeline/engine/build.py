"""One build: the rounds that settle the plan, the chores before and after the jobs, and the stamp."""

import contextlib

from pipeline.console import Console
from pipeline.engine.result import Result
from pipeline.engine.running import Runner
from pipeline.errors import AssetError, explained
from pipeline.files.stamp import Stamp, Stamped
from pipeline.files.tree import hash_of
from pipeline.graphs import reachable
from pipeline.modules import is_built_in, project_modules
from pipeline.plan.jobs import Job, Plan
from pipeline.publish import budgets
from pipeline.publish.sweep import Sweep
from pipeline.system.files import signature

# Past this many files, one line gives their number.
MAX_LISTED = 20


class Build:
    """The caller holds the lock, and decides which jobs run when."""

    def __init__(self, runner: Runner, console: Console) -> None:
        self.engine = runner.engine
        self.plan: Plan | None = None
        self.error: AssetError | None = None  # why there is no plan
        self.always = False  # every rule runs, and its result replaces the one that was kept
        self.spared: set[str] = set()  # what the user's own tasks write
        self._failed: dict[str, Job] = {}
        self.complete = False  # every job is up to date, and every chore done
        self._runner = runner
        self._console = console
        self._done: dict[str, Job] = {}
        self._is_provisional = False  # the plan serves only to run the rules that have patterns
        self._forecast_failed = False
        self._said: dict[str, tuple[AssetError, str]] = {}
        runner.on_slow = self._name_slow_rule
        runner.begin()

    def make_plan(self) -> None:
        self.plan, self.error, self._is_provisional, self._forecast_failed = None, None, False, False
        self._runner.stop_outdated_workers()
        try:
            self.plan = self.engine.plan()
        except (AssetError, OSError) as error:
            self.error = explained(error)
            # The cause may be an output of a pattern that its rule would no longer write.
            with contextlib.suppress(AssetError, OSError):
                self.plan = self.engine.plan_again(forecasts=False)
            if self._unsettled():
                self.error, self._is_provisional = None, True
            else:
                self.plan = None
                self.engine.drop_plan()

    def next_round(self) -> list[Job]:
        """The jobs to run before the rest, because others were planned on a forecast of their outputs."""
        if not (self.plan and (unsettled := self._unsettled())):
            return []
        followers = self.plan.followers
        later = reachable(
            (job for name in unsettled for job in followers.get(name, ())), lambda job: followers.get(job, ())
        )
        return [self.plan.by_name[name] for name in sorted(unsettled - later)]

    def end_round(self, jobs: list[Job], replan: bool = False) -> None:
        self._done.update({job.name: job for job in jobs})
        if replan or self._forecast_failed or self._is_provisional:
            self.engine.drop_plan()
            self.make_plan()

    def why_stale(self, job: Job) -> str:
        if not (reason := self.engine.why_stale(job)) and job.patterns and self.plan:
            try:
                self._runner.claim(job, self.plan.forecasts[job.name])
            except AssetError as error:  # running it will report this properly
                return str(error)
        return reason

    def run(self, job: Job, reason: str) -> Result:
        """Without a `reason`, it is forced to."""
        assert self.plan
        if self._failed.get(job.name) == job:  # in an earlier round
            return Result(failed_before=True)
        if self._done.get(job.name) == job and not reason:
            return Result()
        result = self._runner.run(job, reason or "it was forced to", afresh=self.always or not reason)
        self._done[job.name] = job
        if result.errors:
            self._failed[job.name] = job
        if job.patterns:
            trace = self.engine.records.traces.entries[job.name]
            self._forecast_failed |= list(trace.outputs) != self.plan.outputs_of(job) and not result.errors
        return result

    def has_nothing_to_clear(self) -> bool:
        """Whether `remove_orphans` would do and say nothing."""
        return not (self.plan and self.plan.warnings) and not self._orphans()

    def remove_orphans(self) -> Result:
        assert self.plan
        orphans = self._orphans()
        if orphans and self._unsettled():  # the next plan may want them after all
            orphans = self.plan.in_the_way(orphans)
        return Result(
            removed=self._runner.publisher.remove(orphans), warnings=self._unsaid(self.plan.warnings)
        )

    def finish(self) -> Result:
        assert self.plan
        engine, publisher, result = self.engine, self._runner.publisher, Result()
        for severity, problem in (
            *self.plan.unmatched_so_far,
            *budgets.problems(engine.settings, engine.records.ledger.shipped),
        ):
            fatal = severity == "error" or engine.settings.strict
            (result.errors if fatal else result.warnings).extend(self._unsaid([problem]))
        if engine.is_tidy:
            for folder in publisher.ready:  # our own writes have changed these
                engine.tree.watch(folder, ours=True)
        else:
            own = (name for job in self.plan.jobs if not is_built_in(job.generator) for name in job.outputs)
            sweep = Sweep(engine.settings, engine.records.ledger, publisher.trash, engine.tree)
            with publisher.lock:
                sweep.run(self.spared, engine.folders.generated in map(engine.folders.output_folder, own))
            engine.is_tidy, engine.notes = True, sweep.notes
        result.notes = self._unsaid(engine.notes, "note")
        self.complete = not result.errors
        return result

    def close(self, keep_workers: bool) -> None:
        try:
            for warning in self._runner.end():
                self._console.problem(warning, "warning")
        finally:  # uploads can take long enough for a Ctrl-C
            publisher = self._runner.publisher
            publisher.lock.acquire()  # for good: after Ctrl-C, doit's threads live on
            if not keep_workers:
                self._runner.stop_workers()
                publisher.discard_unfinished()
            self._tell_of_trash(publisher.trash.moved)
            self.engine.save()
            if self._forecast_failed or self._is_provisional:
                self.engine.drop_plan()

    def write_stamp(self, also_seen: list[str]) -> None:
        """Say that the next `doit-assets build` has nothing to do while nothing changes."""
        engine, tree, settings = self.engine, self.engine.tree, self.engine.settings
        for path in project_modules(engine.folders.root).values():  # `dodo.py` may take tasks from them
            tree.watch(path)
        if self.plan and self.complete and not tree.unsure and not engine.has_uncounted_runs:
            seen = tree.seen | {path: signature(path) for path in (*engine.records.files, *also_seen)}
            stamped = Stamped(seen, tree.hard_linked, sorted(engine.facts.variables))
            stamped.own_rules, stamped.jobs = engine.planner.own_digest(), hash_of(self.plan.jobs)
            stamped.tool_files, stamped.count = sorted(engine.facts.files), self.plan.count
            consoles = (Console(engine.folders.root, caller) for caller in (engine.folders.root, ""))
            stamped.messages = [
                "".join(f"{each.describe(*said)}\n" for said in self._said.values()) for each in consoles
            ]
            with contextlib.suppress(OSError):
                Stamp(engine.folders.root, settings.variables, settings.caller).write(stamped)

    def _orphans(self) -> list[str]:
        assert self.plan
        planned, ledger = self.plan.makers, self.engine.records.ledger
        return [] if self.engine.is_tidy else [name for name, _ in ledger.items() if name not in planned]

    def _unsettled(self) -> set[str]:
        """The jobs that others were planned on, and that may yet write something else than was forecast."""
        if not (plan := self.plan):
            return set()
        awaited = {name for name in plan.awaited if self._done.get(name) != plan.by_name[name]}
        if self.always or not awaited:
            return awaited
        before = reachable(awaited, lambda name: plan.needs.get(name, ()))
        stale = [name for name in before if self.engine.why_stale(plan.by_name[name])]
        return awaited & reachable(stale, lambda name: plan.followers.get(name, ()))

    def _unsaid(self, problems: list[AssetError], severity: str = "warning") -> list[AssetError]:
        described = {self._console.describe(problem, severity): problem for problem in problems}
        new = {text: problem for text, problem in described.items() if text not in self._said}
        self._said |= {text: (problem, severity) for text, problem in new.items()}
        return list(new.values())

    def _name_slow_rule(self, job: str, seconds: float, last_line: str) -> None:
        if not self._console.live:  # where the progress bar names it
            message = f"{job} has run for {seconds:.0f} s"
            self._console.problem(
                AssetError(message, remedy=last_line and f"It last printed: {last_line}"), "note"
            )

    def _tell_of_trash(self, moved: list[tuple[str, str]]) -> None:
        for name, place in moved[:MAX_LISTED]:
            message = f"the pipeline did not write this; it is now {self._console.path(place)}"
            self._console.problem(AssetError(message, name), "note")
        if len(moved) > MAX_LISTED:
            self._console.problem(AssetError(f"{len(moved) - MAX_LISTED} more went to the trash"), "note")
