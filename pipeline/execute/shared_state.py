"""What a project's modules keep between calls. A part may find there what other code has read."""

import contextlib
import functools
import gc
import operator
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import xxhash

from pipeline.execute.recording import Recording
from pipeline.files.tree import hash_of
from pipeline.trace import Trace

CACHED = type(functools.cache(id))
# These never change, or only in ways that no result depends on.
PLAIN = (str, bytes, int, float, type(None), PurePath, ModuleType, BuiltinFunctionType)
PLAIN_MODULES = ("logging", "pipeline.execute")
COLLECTIONS = (dict, list, set, frozenset, tuple, deque)
ANY_NAME = {"getattr", "globals", "vars", "eval", "exec", "__dict__"}
# Each call of a part compares so much of a variable at most. Beyond that, a collection counts by its length.
MOST_VALUES, MOST_BYTES = 20_000, 1 << 22


class Snapshot:
    """All that a value holds, at any depth."""

    def __init__(self, value: Any, modules: Collection[str]) -> None:
        self.value = value
        self.names: set[str] = set()  # that the project's code in it uses
        self._holders: list[object] = []
        self._classes: list[type] = []
        self._misses: dict[Any, int] = {}  # by cached function
        self._measures: list[Callable[[], object]] = []
        waiting, seen, room = deque([value]), set(), MOST_VALUES
        while waiting:
            kind = type(each := waiting.popleft())  # isinstance() would wake a lazy proxy
            if issubclass(kind, PLAIN) or id(each) in seen or str(kind.__module__).startswith(PLAIN_MODULES):
                continue
            seen.add(id(each))
            if issubclass(kind, COLLECTIONS) and len(each) > room:
                self._measures.append(each.__len__)
            else:
                waiting += (members := self._enter(each, modules))
                room -= len(members)
        self._members, self._measured = self._now()

    def has_changed(self) -> bool:
        members, measured = self._now()
        is_alike = len(members) == len(self._members) and measured == self._measured
        return not (is_alike and all(map(operator.is_, members, self._members)))

    def has_cached_more(self) -> bool:
        """That changes what has been read, but no result."""
        return any(function.cache_info().misses != misses for function, misses in self._misses.items())

    def _now(self) -> tuple[list[object], list[object]]:
        members = gc.get_referents(*self._holders)
        members += [value for each in self._classes for value in _attributes(each)]
        return members, [measure() for measure in self._measures]

    def _enter(self, value: Any, modules: Collection[str]) -> list[object]:
        """Take note of a value, and return those that it leads to."""
        if issubclass(type(value), type):
            if value.__module__ not in modules:
                return []
            self._classes.append(value)
            return [*value.__bases__, *_attributes(value)]
        if type(value) is FunctionType:
            if value.__globals__.get("__name__") in modules:
                self.names.update(_names_in(value.__code__))
            elif not hasattr(value, "__wrapped__"):  # a library's, and no decorator's work
                return []
            return [vars(value), value.__defaults__, value.__kwdefaults__, *(value.__closure__ or ())]
        if type(value) is CACHED:
            self._misses[value] = value.cache_info().misses
            return [value.__wrapped__]
        if _content(value) is not None:
            self._measures.append(functools.partial(_content, value))
            return []
        with contextlib.suppress(AttributeError):
            # Python makes this when it is first asked for, which would seem to be a change.
            object.__getattribute__(value, "__dict__")
        self._holders.append(value)
        return gc.get_referents(value)


@dataclass(eq=False)
class Call:
    """One of a part's function."""

    key: str
    names: set[str]  # of the code that it starts from
    trace: Trace = field(default_factory=Trace)
    has_effects: bool = False  # restoring its result would not do all that it did


@dataclass
class Variable:
    """One at a module's top level, and all that may have gone into it since the module was loaded."""

    snapshot: Snapshot
    history: str = ""  # a hash of who has changed it
    facts: dict[str, str] = field(default_factory=dict)
    changed_by: set[Call] = field(default_factory=set)  # one on another thread may not have read all yet
    users: set[Call] = field(default_factory=set)  # that are running, and could change it


class SharedState:
    """Whatever was read while a variable changed counts for every later part whose code could reach it."""

    def __init__(self, recording: Recording, surroundings: Callable[[], tuple[str, object]]) -> None:
        self.surroundings = surroundings  # of the process: see `Leftovers`
        self.modules: list[str] = []  # the project's
        self._recording = recording
        self._variables: dict[tuple[str, str], Variable] = {}  # by module and name
        self._lock = threading.RLock()

    def note(self, modules: Iterable[str]) -> None:
        """Take these to be as loading left them."""
        with self._lock:
            for module in modules:
                for name, value in list(_members(module).items()):
                    if not _is_pythons(name):
                        self._variables[module, name] = Variable(Snapshot(value, self.modules))

    def history(self, names: set[str]) -> str:
        """Of the variables that these lead to; "" while they are as they were loaded."""
        with self._lock:
            return "".join(variable.history for variable in self._reached(names))

    @contextlib.contextmanager
    def making(self, call: Call) -> Iterator[None]:
        """Adds to a part's facts those of the variables that it could have used."""
        with self._lock:
            before = self._reached(call.names)
            for variable in before:
                variable.users.add(call)
        try:
            yield
        finally:
            with self._lock:
                for variable in self._reached(call.names, call):
                    for facts in (variable.facts, *(each.trace.facts for each in variable.changed_by)):
                        call.trace.facts.update(facts.copy())
                    if call in variable.changed_by:  # and now it has the facts of all that have ended
                        variable.changed_by &= variable.users | {call}
                for variable in before:
                    variable.users.remove(call)

    def _reached(self, names: set[str], ended: Call | None = None) -> list[Variable]:
        """The variables by these names in any module, and those that their code names."""
        reached, seen = [], set[str]()
        while names := names - seen:
            if not ANY_NAME.isdisjoint(names):
                names |= {name for module in self.modules for name in list(_members(module))} - seen
            seen |= names
            found = [
                self._current(module, name, ended)
                for module in self.modules
                for name in sorted(_members(module).keys() & names)
                if (module, name) in self._variables or not _comes_by_itself(module, name)
            ]
            reached += found
            names = {name for variable in found for name in variable.snapshot.names}
        return reached

    def _current(self, module: str, name: str, ended: Call | None) -> Variable:
        value, variable = _members(module).get(name), self._variables.get((module, name))
        is_set = not variable or variable.snapshot.value is not value or variable.snapshot.has_changed()
        if variable and not (is_set or variable.snapshot.has_cached_more()):
            return variable
        snapshot = Snapshot(value, self.modules)
        variable = self._variables.setdefault((module, name), Variable(snapshot))
        variable.snapshot = snapshot
        suspects = variable.users | ({ended} if ended else set())
        variable.changed_by |= suspects
        if not suspects:
            variable.facts |= self._recording.so_far
        if is_set:
            # What the rule itself puts there may come from any of its settings, or from its list of files.
            setters = sorted(each.key for each in suspects) or self._recording.trace.fingerprint
            variable.history = hash_of(variable.history, setters)
            for each in suspects:
                each.has_effects = True
        return variable


def _members(module: str) -> dict[str, object]:
    return getattr(sys.modules.get(module), "__dict__", {})


def _is_pythons(name: str) -> bool:
    """Python adds such names as it goes: `__slotnames__` for pickle, `__warningregistry__` for a warning."""
    return name == "_abc_impl" or (name.startswith("__") and name.endswith("__"))


def _comes_by_itself(module: str, name: str) -> bool:
    """Importing a package's module makes it a variable there."""
    return _is_pythons(name) or f"{module}.{name}" in sys.modules


def _attributes(kind: type) -> list[object]:
    members = list(vars(kind).items())
    return [value for name, value in members if not _is_pythons(name) or isinstance(value, FunctionType)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _content(value: Any) -> int | None:
    """Of a bytearray, an array and the like."""
    with contextlib.suppress(TypeError, ValueError, BufferError), memoryview(value) as view:
        return view.nbytes if view.nbytes > MOST_BYTES else xxhash.xxh3_64_intdigest(view.tobytes())
    return None
