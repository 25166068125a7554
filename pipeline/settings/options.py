"""Options: declared in assets.toml, set on the command line, tested by `when`."""

from collections.abc import Mapping

import msgspec

from pipeline.errors import AssetError, suggest
from pipeline.settings.document import Document, Place
from pipeline.system.programs import HOST

Value = str | bool | int

# Set like options, but they override `[project]`.
OVERRIDES = ("built", "generated", "sweep", "strict")


class Option(msgspec.Struct, forbid_unknown_fields=True):
    allowed: list[Value] = []  # empty: any text
    default: Value | None = None  # none: the first allowed value
    help: str = ""


BUILT_IN = {
    "platform": Option(["windows", "macos", "linux", "web", "android", "ios"], HOST, "The target platform"),
    "embed_method": Option(["auto", "strings", "embed", "incbin", "array"], help="What the compiler accepts"),
    "embed_split": Option(["false", "true"], help="Whether the build compiles every generated source"),
}


def as_text(value: object) -> str:
    """TOML's `true` and `2` are the command line's "true" and "2"."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def switch(subject: str, text: str) -> bool:
    """A yes or no from the command line or the environment."""
    if text.lower() not in ("true", "1", "false", "0"):
        raise AssetError(f"{subject} cannot be '{text}'", remedy=suggest(text, ["true", "false"]))
    return text.lower() in ("true", "1")


def as_texts(when: Mapping[str, object]) -> dict[str, list[str]]:
    """`when = { debug = true }` means `when = { debug = ["true"] }`."""
    listed = {name: values if isinstance(values, list) else [values] for name, values in when.items()}
    return {name: list(map(as_text, values)) for name, values in listed.items()}


class Options:
    def __init__(self, document: Document, variables: Mapping[str, str]) -> None:
        self.allowed: dict[str, list[str]] = {}
        self.values: dict[str, str] = {}
        for name, option in BUILT_IN.items():
            self._declare(name, option)
        declared = document.tables.get("options", {})
        if not isinstance(declared, dict):
            raise document.error(Place("options"), "options are named tables", "Write [options.NAME].")
        for name, raw in declared.items():
            place = Place(f"options.{name}")
            option = document.convert(raw, Option, place)
            try:
                self._declare(name, option)
            except AssetError as error:
                raise document.error(place, error.message, error.remedy, "default") from None
        for name, value in variables.items():
            if name == "source":
                remedy = "Set `source` under [project] in assets.toml, where {option} picks one by an option."
                raise AssetError("the source folder cannot be set on the command line", remedy=remedy)
            if name not in OVERRIDES:
                self.check(name, value, also_known=OVERRIDES)
                self.values[name] = value

    def _declare(self, name: str, option: Option) -> None:
        if name in (*OVERRIDES, "source"):
            raise AssetError(f"'{name}' is a setting of [project]", remedy="Give the option another name.")
        allowed = [as_text(value) for value in option.allowed] or self.allowed.get(name, [])
        default = self.values.get(name) if option.default is None else as_text(option.default)
        if option.default is None and default not in allowed:
            default = allowed[0] if allowed else ""
        self.allowed[name] = allowed
        self.values[name] = default or ""
        self.check(name, self.values[name])

    def check(self, name: str, value: str, also_known: tuple[str, ...] = ()) -> None:
        if name not in self.allowed:
            remedy = f"{suggest(name, [*self.allowed, *also_known])}\nDeclare a new one as [options.{name}]."
            raise AssetError(f"there is no option '{name}'", remedy=remedy)
        if self.allowed[name] and value not in self.allowed[name]:
            raise AssetError(f"'{name}' cannot be '{value}'", remedy=suggest(value, self.allowed[name]))

    def hold(self, when: Mapping[str, list[str]]) -> bool:
        for name, values in when.items():
            for value in values or [self.values.get(name, "")]:
                self.check(name, value)
        return all(self.values.get(name) in values for name, values in when.items())
