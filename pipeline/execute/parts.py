"""`rule.part`: a function's result, kept in the store like a small rule's."""

import contextlib
import io
import os
import pickle
from collections.abc import Callable
from pathlib import PurePath
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

import xxhash
from msgspec.structs import replace

from pipeline.errors import AssetError
from pipeline.execute.recording import Recording
from pipeline.execute.shared_state import Call, SharedState
from pipeline.execute.tracer import Tracer
from pipeline.files.folders import Folders
from pipeline.files.tree import FOLDER, digest, hash_of
from pipeline.modules import is_built_in
from pipeline.rule import Rule
from pipeline.store import entries
from pipeline.store.local import LocalStore
from pipeline.trace import Output, Request, Trace

R = TypeVar("R")
RESULT = ""  # the name of a part's one output
DESCRIBED = (PurePath, Rule)
CODE = (type, FunctionType)


class Hashed(NamedTuple):
    """A function with its arguments."""

    digest: str
    names: set[str]  # of the code that it starts from
    files: set[str]  # that count by their bytes


class Arguments(pickle.Pickler):
    """Hashes a call. Pickle keeps apart what JSON would not: two types with the same fields."""

    def __init__(self, describe: Callable[[PurePath | Rule], tuple[str, str]]) -> None:
        self.hash = xxhash.xxh3_128()
        self.write = self.hash.update
        self.names: set[str] = set()  # of the functions and classes in it
        self._describe = describe
        super().__init__(self, 5)
        self.fast = True  # or equal values would differ by whether they are one object

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, DESCRIBED):
            return str, self._describe(value)
        if isinstance(value, CODE):
            self.names.add(value.__qualname__.partition(".")[0])
        return NotImplemented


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
            given, names, _ = self._hash(function, arguments, files)
            history = self._state.history(names) if self._state else ""
            call = Call(f"part/{hash_of(given, history) if history else given}", names)
            self._recording.take_over(Trace(facts=files.facts))
            # Whatever the store does, it costs only time.
            with contextlib.suppress(Exception):
                for trace in () if self._request.afresh else entries.traces(self._store, call.key):
                    if self._holds(trace):
                        return cast(R, self._restore(trace))
            self._recording.look_first(files)
        making = self._state.making(call) if self._state else contextlib.nullcontext()
        with making, self._recording.made_files_in(call.trace) as made, self._recording.section(call.trace):
            result = function(*arguments)
        with self._tracer.paused(), self._recording.section():
            call.has_effects |= self._is_own and not self._is_pure(function, arguments, given, made)
            self._keep(call, files, function, result)
        return result

    def close(self) -> None:
        with contextlib.suppress(Exception), contextlib.closing(self._store):
            self._store.flush()

    def _hash(self, function: Callable[..., Any], arguments: tuple[Any, ...], files: Trace) -> Hashed:
        inputs, read = self._request.inputs, set()

        def describe(path: PurePath | Rule) -> tuple[str, str]:
            if isinstance(path, Rule):  # one that lies deeper in the arguments shows all that it has
                return self._request.fingerprint[:2] if path.inputs or path.outputs else ("", "")
            name = self._folders.name(os.path.abspath(path) if self._state and not path.anchor else path)
            read.add(name)
            if name not in inputs and (made := self._recording.made_file(name)):
                # The function is to write there, which restoring would not do, or to read who knows what.
                files.opaque |= not made[1] or made[1].endswith(FOLDER)
                return made
            content = inputs.get(name) or self._recording.content_of(name)
            files.facts[f"file:{name}"] = content
            return self._folders.portable(name), content

        call, code = (
            Arguments(describe),
            self._request.fingerprint.code,
        )  # and keys start at the source folder
        if self._state:
            folder, variables = self._state.surroundings()
            call.dump((self._folders.name(folder), variables))
        try:
            call.dump((code, self._folders.source, function.__module__, function.__name__, arguments))
        except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
            raise TypeError(f"part() needs arguments that are plain data or paths: {error}") from None
        return Hashed(call.hash.hexdigest(), call.names | {function.__name__}, read)

    def _is_pure(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], before: str, made_files: set[str]
    ) -> bool:
        """Whether a call has left its arguments alone, and used no file of the rule's making but those."""
        try:
            after = self._hash(function, arguments, Trace())
        except TypeError:
            return False
        return after.digest == before and after.files.issuperset(map(self._folders.name, made_files))

    def _holds(self, trace: Trace) -> bool:
        # Through shared state it may rest on an output that the rule no longer declares, and so may not read.
        for name in trace.read("file") if self._state else ():
            if name not in self._request.inputs and self._folders.output_folder(name):
                return False
        return all(self._recording.value_of(fact) == value for fact, value in trace.facts.items())

    def _restore(self, trace: Trace) -> Any:
        content = io.BytesIO()
        entries.unpack(self._store, trace.outputs[RESULT], content)
        result = pickle.loads(content.getbuffer())
        self._recording.take_over(trace)
        for warning in trace.warnings:
            self._recording.warn(AssetError(*warning))
        return result

    def _keep(self, call: Call, files: Trace, function: Callable[..., Any], result: Any) -> None:
        try:
            pickled = Result(result)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise TypeError(f"part() needs a result that pickle can store: {error}") from None
        facts = {fact: value for fact, value in call.trace.facts.items() if fact not in files.facts}
        trace = replace(call.trace, facts=facts)  # the shared state may hold on to the whole of it
        data, root = pickled.data, self._folders.root
        may_travel = not files.opaque and (not (trace.opaque and self._is_own) or self._request.job.hermetic)
        may_travel &= not call.has_effects
        # A path into this checkout would be wrong in any other.
        may_travel &= not any(path.is_relative_to(root) for path in pickled.paths)
        may_travel &= not (self._is_own and os.fsencode(root) in data)
        if may_travel and self._recording.stands(files) and self._recording.stands(trace):
            trace.facts |= self._code_of(function.__module__).facts
            trace.outputs = {RESULT: Output(digest(data), len(data))}
            with contextlib.suppress(Exception):
                entries.keep(self._store, call.key, trace, [data])
