"""`rule.part`: a function's result, kept in the store like a small rule's."""

import contextlib
import io
import os
import pickle
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, TypeVar, cast

import xxhash

from pipeline.errors import AssetError
from pipeline.execute.recording import Recording
from pipeline.execute.shared_state import SharedState
from pipeline.execute.tracer import Tracer
from pipeline.files.folders import Folders
from pipeline.files.tree import digest
from pipeline.modules import is_built_in
from pipeline.rule import Rule
from pipeline.store import entries
from pipeline.store.local import LocalStore
from pipeline.trace import Output, Request, Trace

R = TypeVar("R")
RESULT = ""  # the name of a part's one output
DESCRIBED = (PurePath, Rule)


class Arguments(pickle.Pickler):
    """Hashes a call. Pickle keeps apart what JSON would not: two types with the same fields."""

    def __init__(self, describe: Callable[[PurePath | Rule], tuple[str, str]]) -> None:
        self.hash = xxhash.xxh3_128()
        self.write = self.hash.update
        self._describe = describe
        super().__init__(self, 5)
        self.fast = True  # or equal values would differ by whether they are one object

    def reducer_override(self, value: Any) -> Any:
        return (str, self._describe(value)) if isinstance(value, DESCRIBED) else NotImplemented


class Result(pickle.Pickler):
    def __init__(self, result: Any) -> None:
        self.paths: list[PurePath] = []
        super().__init__(file := io.BytesIO(), 5)
        self.dump(result)
        self.data = file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, PurePath):
            self.paths.append(value)
        return NotImplemented


class Parts:
    def __init__(
        self,
        request: Request,
        recording: Recording,
        tracer: Tracer,
        folders: Folders,
        store: LocalStore,
        code_of: Callable[[str], Trace],
        state: SharedState | None,
    ) -> None:
        """`code_of` gives the facts about a module's code and libraries."""
        self._request = request
        self._recording = recording
        self._tracer = tracer
        self._folders = folders
        self._store = store
        self._code_of = code_of
        self._is_own = not is_built_in(request.job.generator)
        self._state = state

    def call(self, function: Callable[..., R], arguments: tuple[Any, ...]) -> R:
        if not getattr(function, "__qualname__", "").isidentifier():
            raise TypeError("part() needs a function from a module's top level; pass it all that it uses")
        files = Trace()
        # In a section, or the parts that other threads are making would seem to read these files too.
        with self._tracer.paused(), self._recording.section():
            key = self._key(function, arguments, files)
            self._recording.take_over(Trace(facts=files.facts))
            # Whatever the store does, it costs only time.
            with contextlib.suppress(Exception):
                for trace in () if self._request.afresh else entries.traces(self._store, key):
                    if all(self._recording.value_of(fact) == value for fact, value in trace.facts.items()):
                        return cast(R, self._restore(trace))
            self._recording.look_first(files)
            if self._state:
                self._state.before_part()
        with self._recording.section() as trace:
            result = function(*arguments)
        with self._tracer.paused(), self._recording.section():
            if self._state:
                self._state.after_part(trace)
                trace.facts |= self._state.facts
            self._keep(key, trace, files, function, result)
        return result

    def close(self) -> None:
        with contextlib.suppress(Exception), contextlib.closing(self._store):
            self._store.flush()

    def _key(self, function: Callable[..., Any], arguments: tuple[Any, ...], files: Trace) -> str:
        inputs, staging = self._request.inputs, f"{self._folders.staging}/"

        def describe(path: PurePath | Rule) -> tuple[str, str]:
            if isinstance(path, Rule):  # one that lies deeper in the arguments shows all that it has
                return self._request.fingerprint[:2] if path.inputs or path.outputs else ("", "")
            name = self._folders.name(path)
            content = inputs.get(name) or self._recording.content_of(name)
            if name.startswith(staging):
                files.opaque |= not content  # the function is to write it, which restoring would not do
                return name[len(self._folders.staging) :].split("/", 2)[-1], content
            files.facts[f"file:{name}"] = content
            return self._folders.portable(name), content

        call = Arguments(describe)
        try:
            call.dump((self._request.fingerprint.code, function.__module__, function.__name__, arguments))
        except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
            raise TypeError(f"part() needs arguments that are plain data or paths: {error}") from None
        return f"part/{call.hash.hexdigest()}"

    def _restore(self, trace: Trace) -> Any:
        content = io.BytesIO()
        entries.unpack(self._store, trace.outputs[RESULT], content)
        result = pickle.loads(content.getbuffer())
        self._recording.take_over(trace)
        for warning in trace.warnings:
            self._recording.warn(AssetError(*warning))
        return result

    def _keep(self, key: str, trace: Trace, files: Trace, function: Callable[..., Any], result: Any) -> None:
        try:
            pickled = Result(result)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise TypeError(f"part() needs a result that pickle can store: {error}") from None
        trace.facts = {fact: value for fact, value in trace.facts.items() if fact not in files.facts}
        data, root = pickled.data, self._folders.root
        may_travel = not files.opaque and (not (trace.opaque and self._is_own) or self._request.job.hermetic)
        # A path into this checkout would be wrong in any other.
        may_travel &= not any(path.is_relative_to(root) for path in pickled.paths)
        may_travel &= not (self._is_own and os.fsencode(root) in data)
        if may_travel and self._recording.stands(files) and self._recording.stands(trace):
            trace.facts |= self._code_of(function.__module__).facts
            trace.outputs = {RESULT: Output(digest(data), len(data))}
            with contextlib.suppress(Exception):
                entries.keep(self._store, key, trace, [data])
