"""What a generator's `rules()` sees of the project."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from pipeline.errors import AssetError
from pipeline.files import globs
from pipeline.files.folders import BUILT
from pipeline.modules import is_built_in
from pipeline.plan.catalogue import Answer, Catalogue, Question
from pipeline.plan.passing_over import is_held_back, is_paperwork
from pipeline.plan.sources import Sources
from pipeline.rule import AnyPath
from pipeline.settings import Settings
from pipeline.settings.document import Place
from pipeline.settings.options import as_texts
from pipeline.table import Table

T = TypeVar("T", bound=Table)
R = TypeVar("R")


class Notes:
    """What one call of `rules()` asked and was told, for the planner."""

    def __init__(self, generator: str) -> None:
        self.generator = generator
        self.code = ""  # hashes of the code that was loaded
        self.kinds: dict[str, type[Table]] = {}
        self.tables: dict[int, tuple[Table, Place]] = {}  # by the table's id
        self.lists: dict[int, tuple[Table, str]] = {}  # by a list's id: the table and the key that hold it
        self.active: list[Table] = []  # those whose `when` holds
        self.joined: dict[Place, Place] = {}  # for tables of one name, the first of them
        self.taken: set[str] = set()
        self.answers: dict[Question, Answer] = {}
        # "error" or "warning", the problem, and whether an output pattern may yet solve it
        self.problems: list[tuple[str, AssetError, bool]] = []

    def place_of(self, table: Table) -> Place:
        if id(table) not in self.tables:
            raise AssetError("this table does not come from project.tables()")
        return self.tables[id(table)][1]

    def asker(self, table: Table) -> Place:
        """The table whose outputs this one's `built:` globs must not match."""
        place = self.place_of(table)
        return self.joined.get(place, place)


class Project:
    def __init__(self, settings: Settings, sources: Sources, catalogue: Catalogue, notes: Notes) -> None:
        folders = self._folders = settings.folders
        self.root = Path(folders.root)
        self.source = Path(folders.absolute(folders.source))
        self.built = Path(folders.absolute(folders.built))
        self.generated = Path(folders.absolute(folders.generated))
        self.options = dict(settings.options.values)
        self.platform = self.options["platform"]
        self._settings = settings
        self._sources = sources
        self._catalogue = catalogue
        self._notes = notes

    def key(self, path: AnyPath) -> str:
        """The key of a source or an output."""
        return self._folders.key(path)

    def built_path(self, path: AnyPath, suffix: str | None = None) -> Path:
        """The place in the built folder with the same key, and perhaps another extension."""
        built = self.built / self.key(path)
        return built if suffix is None else built.with_suffix(suffix)

    def made_by(self, path: AnyPath) -> str | None:
        """The kind or the generator that writes a `built:` glob's match; None for a source."""
        return self._catalogue.generator_of(self._folders.name(path))

    def glob(self, patterns: str | Sequence[str], below: AnyPath | None = None) -> list[Path]:
        """The files that match, sorted by key. `below` names a folder to search instead of the sources."""
        listed = [patterns] if isinstance(patterns, str) else patterns
        matches = self._match(listed, below, self._notes.lists.get(id(patterns)))
        return [self._folders.as_path(name) for _, name in matches]

    def glob_all(self, tables: Sequence[Table], key: str = "files") -> list[Path]:
        """What the globs in `key` of these tables match, sorted by key. No two of the files share a key."""
        names: dict[str, str] = {}
        for table in tables:
            for asset, name in self._match(getattr(table, key), owner=(table, key)):
                if names.setdefault(asset, name) != name:
                    problem = f"`{key}` matches both a source and an output with the key '{asset}'"
                    remedy = f"Match only one of them. The glob '!{BUILT}{asset}' leaves out the output."
                    raise self.error(table, problem, remedy, key)
        return [self._folders.as_path(names[asset]) for asset in sorted(names)]

    def tables(
        self, name: str, kind: type[T], references: Callable[[T, Path], Iterable[AnyPath]] | None = None
    ) -> list[T]:
        """The `[[name]]` tables whose `when` holds. The files of all of them are taken."""
        if not (isinstance(kind, type) and issubclass(kind, Table)):
            raise AssetError("tables() needs a subclass of Table", remedy="Import Table from pipeline.")
        self._notes.kinds[name] = kind
        active = []
        for number, raw in enumerate(self._settings.document.array(name)):
            place = Place(name, number)
            if isinstance(raw, dict) and isinstance(raw.get("when"), dict):
                raw = raw | {"when": as_texts(raw["when"])}
            table = self._settings.document.convert(raw, kind, place)
            self._notes.tables[id(table)] = (table, place)
            for key in table.__struct_fields__:
                self._notes.lists.setdefault(id(getattr(table, key)), (table, key))
            self._take(table, references)
            try:
                if self._settings.options.hold(table.when):
                    active.append(table)
                    self._notes.active.append(table)
            except AssetError as error:
                raise self.error(table, error.message, error.remedy, "when") from None
        return active

    def by_name(self, tables: Iterable[T], *also: str) -> list[list[T]]:
        """The tables in groups that share a `name`, and `also` any other keys that name their outputs."""
        groups: dict[tuple[str, ...], list[T]] = {}
        for table in tables:
            names = tuple(getattr(table, key) for key in ("name", *also))
            groups.setdefault(names, []).append(table)
            first = groups[names][0]
            self._notes.joined[self._notes.place_of(table)] = self._notes.place_of(first)
            for key in table.__struct_fields__:
                is_own = key in ("files", "when", *table.takes, *table.may_differ)
                if not is_own and getattr(table, key) != getattr(first, key):
                    problem = f"the tables named '{names[0]}' differ in `{key}`"
                    remedy = "Tables of one name add up. Give each the same value, or give them other names."
                    raise self.error(table, problem, remedy, key)
        return list(groups.values())

    def remember(self, function: Callable[..., R], path: Path, *arguments: Any) -> R:
        """`function(path, *arguments)`, kept between builds while the file and the code stay the same."""
        return cast(R, self._sources.remember(function, path, arguments, lambda: self._notes.code))

    def error(self, table: Table, message: str, remedy: str = "", key: str | None = None) -> AssetError:
        """An error at the line of a table, or of one of its keys."""
        return self._settings.document.error(self._notes.place_of(table), message, remedy, key)

    def warn(
        self, message: str, path: AnyPath | None = None, line: int | None = None, remedy: str = ""
    ) -> None:
        self._notes.problems.append(("warning", AssetError(message, path, line, remedy), False))

    def _take(self, table: T, references: Callable[[T, Path], Iterable[AnyPath]] | None) -> None:
        for key in table.takes:
            patterns = [glob for glob in getattr(table, key) if not glob.startswith(BUILT)]
            names = [name for _, name in self._match(patterns, owner=(table, key), reports=False)]
            self._notes.taken.update(names)
            for name in names if references else ():
                # The rule that reads a damaged file reports it, and the other rules go on.
                with contextlib.suppress(AssetError):
                    assert references
                    for referred in references(table, self._folders.as_path(name)):
                        self._notes.taken.add(self._folders.name(referred))

    def _match(
        self,
        patterns: Sequence[str],
        below: AnyPath | None = None,
        owner: tuple[Table, str] | None = None,
        reports: bool = True,
    ) -> list[tuple[str, str]]:
        """The key and the name of each match."""
        exclusions = [glob[1:] for glob in patterns if glob.startswith("!")]
        is_excluded = globs.selector([glob for glob in exclusions if not glob.startswith(BUILT)])
        found: set[tuple[str, str]] = set()
        for pattern in patterns:
            if pattern.startswith("!"):
                continue
            glob = globs.tidy(pattern.removeprefix(BUILT))
            awaited: list[str] = []
            if pattern.startswith(BUILT):
                asker = self._notes.asker(owner[0]) if owner else self._notes.generator
                question = Question(glob, tuple(each.removeprefix(BUILT) for each in exclusions), asker)
                matches, awaited = self._notes.answers[question] = self._catalogue.answer(question)
            elif below is None:
                matches = self._sources.matching(glob)
            else:
                matches = self._sources.below(self._folders.name(below), glob)
            if owner and reports and not matches:
                self._report_no_match(pattern, *owner, below, may_match_later=bool(awaited))
            if owner and not pattern.startswith(BUILT) and (is_passed_over := self._passing_over(*owner)):
                matches = [match for match in matches if not is_passed_over(match[0], glob)]
            found.update(match for match in matches if not (exclusions and is_excluded(match[0])))
        return sorted(found)

    def _passing_over(self, table: Table, key: str) -> Callable[[str, str], bool] | None:
        if key in table.ships:
            return is_held_back
        return is_paperwork if key in table.takes and is_built_in(self._notes.generator) else None

    def _report_no_match(
        self, pattern: str, table: Table, key: str, below: AnyPath | None, may_match_later: bool
    ) -> None:
        folder = self._folders.source if below is None else self._folders.name(below)
        start = {self._folders.source: "the source folder", ".": "the project's root"}.get(folder, folder)
        remedy = f"Globs in `{key}` start below {start}; `*` stays in one folder and `**` descends."
        if pattern.startswith(BUILT):
            remedy = "`built:` matches what other rules write under the current options."
        elif (self.root / folder / pattern).is_dir():
            remedy = f"That is a folder: write '{pattern.rstrip('/')}/**' for the files in it."
        elif below is None:
            remedy = self._correction(globs.tidy(pattern)) or remedy
        severity = "error" if globs.is_plain(globs.tidy(pattern)) else "warning"
        problem = self.error(table, f"'{pattern}' matches no file", remedy, key)
        self._notes.problems.append((severity, problem, may_match_later))

    def _correction(self, glob: str) -> str:
        """For a glob that starts too high, has the wrong letter case, or means an output."""
        short = glob.removeprefix(f"{self._folders.source}/").lstrip("/")
        if self._sources.matching(short):
            return f"Globs start below the source folder: write '{short}'."
        matches = globs.matcher(short.lower())
        if key := next((key for key in self._sources.keys if matches(key.lower())), None):
            return f"Letter case counts, and there is '{key}'."
        for start in (f"{self._folders.built}/", "build:", "built/"):
            if glob.startswith(start):
                return f"For other rules' outputs, write '{BUILT}{glob.removeprefix(start)}'."
        return ""
