"""The build after a save, taken up from the stamp. With nothing to schedule, it need not load doit."""

import contextlib
import time

from pipeline.console import Console
from pipeline.engine.build import Build
from pipeline.engine.engine import Engine
from pipeline.engine.records import lock
from pipeline.engine.result import Result
from pipeline.engine.running import Runner
from pipeline.engine.tally import Tally
from pipeline.files.stamp import Stamped
from pipeline.plan.jobs import GROUP, MIRROR

FAILED = 2  # as doit exits


def resume(engine: Engine, stamped: Stamped, changed: list[str], threads: int, started: float) -> int | None:
    """The exit code; None unless only sources were edited, and they feed one rule at most."""
    console = Console(engine.folders.root, engine.settings.caller)
    with lock(engine.folders, console), contextlib.ExitStack() as at_end:
        runner = Runner(engine)
        runner.threads = threads
        build = Build(runner, console)
        at_end.callback(runner.stop_workers)
        runner.warm_up(changed)
        if not engine.resume(stamped, changed):
            return None
        jobs, plan = engine.dirty(), engine.plan()
        if sum(job.generator != MIRROR for job in jobs) > 1 or any(
            job.name in plan.followers for job in jobs
        ):
            return None
        build.make_plan()
        if build.next_round():
            return None
        tally = Tally(console, build)
        try:
            tally.show(GROUP, build.remove_orphans())
            results: list[Result] = []
            for job in jobs:
                if reason := build.why_stale(job):
                    tally.considered.add(job.name)
                    console.progress(len(results), len(jobs), job.name)
                    results.append(build.run(job, reason))
                    tally.show(job.name, results[-1], job)
            if not any(result.failed for result in results):
                tally.show(GROUP, build.finish())
        finally:
            console.end_progress()
            build.close(keep_workers=False)
        build.write_stamp([])
    tally.summarise(build.complete, time.perf_counter() - started)
    return 0 if build.complete else FAILED
