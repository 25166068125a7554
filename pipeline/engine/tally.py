"""What a build prints: a line for what was built, problems as they happen, and one line at the end."""

from collections import Counter

from pipeline.console import Console
from pipeline.engine.build import MAX_LISTED, Build
from pipeline.engine.result import Result
from pipeline.plan.jobs import MIRROR, Job
from pipeline.summary import summary_line


class Tally:
    def __init__(self, console: Console, build: Build) -> None:
        self.has_news = False
        self.considered: set[str] = set()  # all other jobs are known to be up to date
        # By job or task, because each is met once in each round of a build.
        self.counts: dict[str, dict[str, int]] = {}
        self._console = console
        self._build = build
        self._folders = build.engine.folders
        self._removed = 0

    def show(self, name: str, done: Result, job: Job | None = None) -> None:
        self.has_news |= bool(done.verb or done.copied or done.removed)
        if done.printed:
            self._console.say(done.printed)
        self._removed += len(done.removed)
        self._list("removed", done.removed, "")
        if done.failed_before and name in self.counts:
            return
        if job and job.generator == MIRROR:
            self._list("built mirror", done.copied, f" of {job.name.partition(':')[2]}/")
            built, failed = len(done.copied) + self.counts.get(name, {}).get("built", 0), len(done.errors)
            rest = job.count - built - failed - len(done.removed)
            self.counts[name] = {"built": built, "failed": failed, "up to date": max(0, rest)}
        elif done.errors:
            self.counts[name] = {"failed": 1}
        elif job and done.verb:
            key = self._folders.key_of((job.outputs or job.patterns)[0])
            self._console.say(f"{done.verb} {job.name.partition(':')[0]} {key}")
            self.counts[name] = {done.verb: 1}
        for severity, problems in (("note", done.notes), ("warning", done.warnings), ("error", done.errors)):
            for problem in problems:
                self._console.problem(problem, severity)

    def summarise(self, succeeded: bool, seconds: float) -> None:
        counts = Counter({"removed": self._removed})
        if plan := self._build.plan:
            considered = (plan.by_name[job] for job in self.considered if job in plan.by_name)
            counts["up to date"] = plan.count - sum(job.count for job in considered)
        for each in self.counts.values():
            counts.update(each)
        self._console.say(summary_line(counts, seconds), "good" if succeeded else "error")

    def _list(self, verb: str, names: list[str], whereabouts: str) -> None:
        if len(names) > MAX_LISTED:
            self._console.say(f"{verb} {len(names)} files{whereabouts}")
        elif names:
            self._console.say("\n".join(f"{verb} {self._folders.key_of(name)}" for name in names))
