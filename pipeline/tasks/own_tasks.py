"""The user's own tasks during one build: which must run before the plan is made, and that none runs twice."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from doit.exceptions import BaseFail
from doit.loader import generate_tasks
from doit.task import Stream, Task

from pipeline.engine.engine import Engine
from pipeline.engine.result import Result
from pipeline.execute.facts import ABOUT_A_FILE
from pipeline.files.names import is_below
from pipeline.graphs import reachable
from pipeline.plan.jobs import Plan
from pipeline.system.programs import TOOLS
from pipeline.tasks import reaches
from pipeline.tasks.asset_tasks import Action, AssetTask
from pipeline.tasks.database import XxHashChecker


def own_among(tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if not isinstance(task, AssetTask)]


def needed_by(names: Any, tasks: dict[str, Task]) -> set[str]:
    return reachable(
        names, lambda name: [*tasks[name].task_dep, *tasks[name].setup_tasks, *tasks[name].calc_dep]
    )


class OwnTasks:
    def __init__(self, engine: Engine, checker: Callable[[], object], trust_files: bool) -> None:
        """With `trust_files`, a task runs only if its files call for it."""
        self._engine = engine
        self._checker = checker
        self._trust_files = trust_files
        self.spared: set[str] = set()  # all their targets
        self.is_last_round = False
        self._teardowns: list[tuple[Task, list[Any]]] = []
        self._earlier: dict[str, Task] = {}  # as each was in the last round that ran it, or will be
        self._before_running: dict[str, dict[str, str]] = {}
        self._succeeded: set[str] = set()

    @property
    def any_ran(self) -> bool:
        return any(task.executed for task in self._earlier.values())

    def targets_of(self, task: Task) -> list[str]:
        """For one that stands for tasks that doit creates later, those that they had last time."""
        known = self._engine.records.delayed_targets.entries.get(task.name, []) if task.loader else []
        return [*map(self._engine.folders.name, task.targets), *known]

    def early(self, tasks: dict[str, Task], wanted: set[str], plan: Plan | None) -> list[str]:
        """Those whose targets the assets need, and those that are wanted anyway and that they might need."""
        folders, own = self._engine.folders, own_among(list(tasks.values()))
        traces = self._engine.records.traces.entries
        read = {name for trace in traces.values() for name in (*trace.inputs, *trace.read(*ABOUT_A_FILE))}
        tools = {tool for trace in traces.values() for tool in trace.read("tool")}
        read.update(
            folders.name(place) for tool in tools if (place := self._engine.facts.program(tool, True))
        )
        read.update(name for job in (plan.jobs if plan else ()) for name in job.inputs + job.reads)
        made_by_own = {name for task in own for name in self.targets_of(task)}
        # Until each rule has run, there is no telling which tools are used.
        is_known = plan and all(job.name in traces and not traces[job.name].must_run for job in plan.jobs)
        is_known = is_known and all(self._engine.facts.program(tool, True) for tool in tools)
        places = [
            folders.source,
            "generators",
            *{name for trace in traces.values() for name in trace.read("tree")},
        ]
        places += [] if is_known else [TOOLS]

        def feeds_assets(task: Task) -> bool:
            return any(
                name in read or any(is_below(name, each) for each in places) for name in self.targets_of(task)
            )

        def needs_assets(task: Task) -> bool:
            needed = [tasks[name] for name in needed_by([task.name], tasks)]
            files = {folders.name(file) for each in own_among(needed) for file in each.file_dep} - made_by_own
            return len(own_among(needed)) < len(needed) or any(map(folders.output_folder, files))

        self._earlier = {task.name: task for task in own}  # for their options
        with_targets = (task for task in own if task.targets or task.loader)
        return [
            task.name
            for task in with_targets
            if feeds_assets(task) or (task.name in wanted and not needs_assets(task))
        ]

    def tear_down(self, verbosity: int | None) -> Iterator[BaseFail]:
        """doit would do this after each round, while a later one may still need what was set up."""
        for task, actions in reversed(self._teardowns):
            task.teardown = actions
            if task.executed and (failure := task.execute_teardown(Stream(verbosity))):
                yield failure

    def prepare(self, task: Task) -> None:
        """Each round has new Task objects."""
        if task.loader:
            task.loader.creator = functools.partial(self._create, task, task.loader, task.loader.creator)
            return
        earlier = self._earlier.get(task.name)
        if earlier and earlier.executed:
            failed = task.name not in self._succeeded
            task.actions[:] = [Action(lambda: Result(failed_before=True))] * failed
            task.teardown, task.values = [], earlier.values
            reaches.replace_checks(task, not failed)
        else:
            self._earlier[task.name] = task
            if task.teardown and not self.is_last_round:
                self._teardowns.append((task, task.teardown))
                task.teardown = []
            if earlier and earlier.options:
                task.cfg_values = earlier.options
            if earlier and earlier.pos_arg_val is not None:
                task.pos_arg_val = earlier.pos_arg_val
            if self._trust_files:
                reaches.replace_checks(task, True)
            reaches.check_first(task, functools.partial(self._before, task))
        task.value_savers.append(functools.partial(self._after, task))

    def _create(self, placeholder: Task, loader: Any, creator: Any, **arguments: Any) -> Iterator[Task]:
        tasks = generate_tasks(loader.basename or placeholder.name, creator(**arguments), creator.__doc__)
        targets = [name for task in tasks for name in self.targets_of(task)]
        self.spared.update(targets)
        if targets != self._engine.records.delayed_targets.entries.get(placeholder.name, []):
            self._engine.records.delayed_targets.offer({placeholder.name: targets or None})
        for task in tasks:
            self.prepare(task)
            yield task

    def _before(self, task: Task) -> None:
        """Other tasks may have written its files since the engine looked."""
        tree = self._engine.tree
        self._before_running[task.name] = {name: tree.look(name)[1] for name in task.file_dep}

    def _after(self, task: Task) -> dict[str, Any]:
        """doit calls this just before it saves the task's row."""
        self._succeeded.add(task.name)
        if isinstance(checker := self._checker(), XxHashChecker):
            checker.before_running = self._before_running.get(task.name, {})
        for name in map(self._engine.folders.name, task.targets):
            self._engine.wrote(name)
        return {}
