"""What a build has to say about its cluster: each thing once, however many rules or workers it is true of."""

from pipeline.errors import AssetError

ONLY_TIME = "This costs only time."
INSTALL_THE_SAME = "Install the same on both, and restart the worker."


class Notes:
    def __init__(self) -> None:
        self._said: dict[str, AssetError] = {}  # by subject
        self._workers: dict[tuple[str, str], set[str]] = {}

    def once(self, subject: str, message: str, remedy: str = ONLY_TIME) -> None:
        self._said.setdefault(subject, AssetError(message, remedy=remedy))

    def of_worker(self, name: str, problem: str, remedy: str = ONLY_TIME) -> None:
        self._workers.setdefault((problem, remedy), set()).add(name)

    def of_difference(self, name: str, fact: str, theirs: str, ours: str) -> None:
        kind, _, subject = fact.partition(":")
        if kind == "code":
            problem = "has another version of doit-assets"
        elif not theirs:
            problem = f"has no {subject}"
        elif not ours:
            problem = f"has {subject}, which this machine has not"
        elif kind == "library":
            problem = f"has {subject} {theirs}, where this machine has {ours}"
        else:
            problem = f"has another build of {subject}"
        self.of_worker(name, f"{problem}, so it gets no rule that uses it", INSTALL_THE_SAME)

    def warnings(self) -> list[AssetError]:
        found = list(self._said.values())
        for (problem, remedy), names in list(self._workers.items()):
            others = f" (like {len(names) - 1} more)" if len(names) > 1 else ""
            found.append(AssetError(f"the cluster's worker {min(names)}{others} {problem}", remedy=remedy))
        return found
