"""JSON, YAML and TOML files. The keys of nested objects are joined with dots."""

from pathlib import Path
from typing import Any

from pipeline import AssetError
from pipeline.errors import warn
from pipeline.formats.documents import MAX_DEPTH, Spelled, read_document, too_deep

from ..catalogue import Catalogue, shown
from ..languages import base_of, language_of


def read_nested(path: Path, language: str, known: dict[str, str], encoding: str) -> list[Catalogue]:
    document = read_document(path, encoding)
    if not isinstance(document, dict):
        remedy = 'Write it as in { "greeting": "Hello" }.'
        raise AssetError("this is not an object from keys to texts", path, remedy=remedy)
    # Rails puts a file's texts below its language, and small games put all their languages in one file.
    if document and all(isinstance(texts, dict) for texts in document.values()):
        codes = [language_of(key, known) for key in document]
        if all(codes) and (not language or set(map(base_of, codes)) == {base_of(language)}):
            return [_flat(texts, code, path) for code, texts in zip(codes, document.values(), strict=True)]
    return [_flat(document, "", path)]


def _flat(document: dict[str, Any], language: str, path: Path) -> Catalogue:
    catalogue = Catalogue(language)

    def add(key: str, value: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise too_deep(path)
        if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            for name, item in value.items():
                add(f"{key}.{name}", item, depth + 1)
        elif key in catalogue.texts:
            raise AssetError(f"two texts have the key {shown(key)}", path, remedy="Rename one of them.")
        elif isinstance(value, list):
            catalogue.texts[key] = [_as_text(item, key, path) for item in value]
        else:
            catalogue.texts[key] = _as_text(value, key, path)

    for key, value in document.items():
        if key != "$schema":
            add(key, value, 0)
    return catalogue


def _as_text(value: Any, key: str, path: Path) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        text = str(value).lower()
        warn(f"{shown(key)} is no text, and becomes '{text}'", path, remedy="Put it in quotes.")
        return text
    return value.text if isinstance(value, Spelled) else "" if value is None else str(value)
