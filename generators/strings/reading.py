"""All of a table's files, gathered by language."""

from dataclasses import dataclass, field
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.errors import warn
from pipeline.formats.sheets import Layout

from .catalogue import Catalogue, Text, some
from .languages import base_of, folded, language_of, languages_of_paths
from .readers import PO_SUFFIXES, read_file
from .settings import CODE, Strings


@dataclass
class Source:
    path: Path
    key: str
    catalogue: Catalogue

    @property
    def is_po(self) -> bool:
        return self.path.suffix.lower() in PO_SUFFIXES

    @property
    def is_java(self) -> bool:
        return self.path.suffix.lower() == ".properties"


@dataclass
class Language:
    code: str
    sources: list[Source] = field(default_factory=list)
    texts: dict[str, Text] = field(default_factory=dict)
    source_of: dict[str, Source] = field(default_factory=dict)

    def place(self, key: str) -> tuple[Path, int | None]:
        """The file and line of a key, or else the language's first file."""
        source = self.source_of.get(key, self.sources[0])
        return source.path, source.catalogue.lines.get(key)

    def add(self, source: Source) -> None:
        catalogue = source.catalogue
        texts = catalogue.texts
        shared = [key for key in texts if key in self.texts] if self.texts else []
        if clashes := [key for key in shared if self._clashes(key, source)]:
            self._report(clashes, source)
        if kept := {key for key in shared if self.is_done(key) and not _is_done(catalogue, key)}:
            texts = {key: text for key, text in texts.items() if key not in kept}
        self.sources.append(source)
        self.texts |= texts
        self.source_of |= dict.fromkeys(texts, source)

    def is_done(self, key: str) -> bool:
        return _is_done(self.source_of[key].catalogue, key)

    def fuzzy(self) -> set[str]:
        return {key for source in self.sources for key in source.catalogue.fuzzy if not self.is_done(key)}

    def _clashes(self, key: str, source: Source) -> bool:
        differs = source.catalogue.texts[key] != self.texts[key]
        return differs and self.is_done(key) and _is_done(source.catalogue, key)

    def _report(self, keys: list[str], source: Source) -> None:
        problem = f"this and {self.source_of[keys[0]].key} give {self.code} different texts for {some(keys)}"
        line = source.catalogue.lines.get(keys[0])
        if source.is_po:  # gettext's domains often share a msgid
            remedy = "These are used. To keep both, give each domain a table with its own `name` or `domain`."
            warn(problem, source.path, line, remedy)
            return
        remedy = (
            'If one file is in another language, name that as in languages = { cz = "cs" }.\n'
            "If each file has keys of its own, set namespaces = true."
        )
        raise AssetError(problem, source.path, line, remedy)


def _is_done(catalogue: Catalogue, key: str) -> bool:
    return any(catalogue.texts[key]) and key not in catalogue.fuzzy


def read_languages(rule: Rule, table: Strings) -> dict[str, Language]:
    """By folded code. What is in no language is under "", whose code is the default's."""
    known = {folded(code): code for code in (table.default, *table.plural_forms, *table.languages.values())}
    known |= {folded(word): code for word, code in table.languages.items()}
    layout = Layout(table.sheet, table.header_row, table.separator, encoding=table.encoding)
    keys = list(map(rule.key, rule.inputs))
    languages: dict[str, Language] = {}
    for path, key, named in zip(
        rule.inputs, keys, languages_of_paths(keys, table.default, known), strict=True
    ):
        for catalogue in rule.part(read_file, path, named.language, known, layout, table.format != ["json"]):
            source = Source(path, key, catalogue)
            code = _code(source, named.language, known)
            if table.namespaces and named.stem and not source.is_po:
                catalogue.texts = {f"{named.stem}.{key}": text for key, text in catalogue.texts.items()}
                catalogue.lines = {f"{named.stem}.{key}": line for key, line in catalogue.lines.items()}
            languages.setdefault(folded(code), Language(code or table.default)).add(source)
    return languages


def _code(source: Source, in_path: str, known: dict[str, str]) -> str:
    stated = source.catalogue.language
    if source.path.suffix.lower() == ".pot":
        return ""
    if not source.is_po:  # a column says more than the file's name
        return stated or in_path
    stated = stated.partition(".")[0]  # de_DE.UTF-8
    code = language_of(stated, known)
    if in_path and code and base_of(code) != base_of(in_path) and folded(in_path) not in known:
        remedy = "The path counts. Correct the header, or rename the file."
        warn(f"the path says that this is {in_path}, but the header {stated}", source.path, remedy=remedy)
    if stated and not (in_path or code or CODE.fullmatch(stated)):
        remedy = f'Put its code in the header or the path, or write languages = {{ "{stated}" = "CODE" }}.'
        raise AssetError(f"the header's language '{stated}' is unknown", source.path, remedy=remedy)
    return in_path or code or stated
