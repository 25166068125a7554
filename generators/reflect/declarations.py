"""Every struct, enum and typedef of some files, by its full name. What else they hold is stepped over."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .declarators import (
    TAGS,
    Unreadable,
    groups_pointer,
    outside_templates,
    parse_declaration,
    scalar_kind,
    without_annotations,
)
from .tokens import Attribute, Comment, File, Token, comments_of, spelled

ACCESS = ("public", "protected", "private")
Scope = tuple[str, ...]


@dataclass
class Statement:
    tokens: list[Token]  # without annotations; a type that it defines is a single `{`
    above: tuple[Comment, ...]
    beside: list[Comment]
    attributes: list[Attribute]
    public: bool = True
    defines: "Definition | None" = None


@dataclass(eq=False)
class Definition:
    file: File
    scope: Scope
    keyword: str  # one of TAGS, or "enum class"
    tag: str
    body: Token
    bases: list[Token]
    alias: str = ""  # the typedef that names it
    marked: bool = False
    reflected: bool = False  # marked, or public and named inside one that is reflected
    attributes: list[Attribute] = field(default_factory=list)
    members: list[Statement] = field(default_factory=list)

    @property
    def inner_scope(self) -> Scope:
        return (*self.scope, self.tag or self.alias) if self.tag or self.alias else self.scope

    def reflect(self) -> None:
        self.reflected = True
        for member in self.members:
            if member.public and member.defines and member.defines.tag:
                member.defines.reflect()


@dataclass
class Alias:
    scope: Scope
    base: "str | Definition"
    steps: list[str]

    @property
    def nature(self) -> tuple[str, list[str]]:
        """What the branches of an #if must agree on, as `float` and `double` do."""
        if isinstance(self.base, Definition):
            return f"{self.base.keyword} {self.base.tag}", self.steps
        kind = scalar_kind(self.base)
        return self.base if kind == "other" else kind, self.steps


class Declarations:
    def __init__(self) -> None:
        self.marked: list[Definition] = []
        self.tags: dict[Scope, Definition] = {}
        self.aliases: dict[Scope, list[Alias]] = {}  # several where the branches of an #if differ
        self.used: dict[Scope, None] = {}  # namespaces named by `using namespace`

    @classmethod
    def of(cls, files: Iterable["Declarations"], namespaces: list[Scope]) -> "Declarations":
        """Those of several files, for looking names up."""
        joined = cls()
        joined.used = dict.fromkeys(namespaces)
        for each in files:
            joined.tags |= each.tags
            for full, aliases in each.aliases.items():
                joined.aliases.setdefault(full, []).extend(aliases)
        return joined

    def parse(self, path: Path, text: str) -> None:
        file = File(path, text)
        self._scope(file, file.tokens, ())
        if file.markers:
            line = min(comment.line for comment in file.markers)
            remedy = "Put it above the definition of a struct, class, union or enum outside any function."
            raise file.error(line, "@reflect marks nothing that can be reflected", remedy)
        for definition in self.marked:
            definition.reflect()

    def _scope(self, file: File, tokens: list[Token], scope: Scope, public: bool = True) -> list[Statement]:
        statements = []
        skipped = False
        for written in _statements(tokens):
            words, attributes = without_annotations(written)
            if len(words) > 1 and words[-1].text == ":" and words[0].text in ACCESS:
                public = words[0].text == "public"
                skipped = ("skip", "") in file.attributes(comments_of(written))
                continue
            words = words[:-1] if words and words[-1].text == ";" else words
            if not words:
                continue
            beside = [comment for token in written for comment in token.beside]
            statement = Statement(words, written[0].above, beside, attributes, public)
            texts = [token.text for token in words]
            if "namespace" in texts:
                name = tuple(token.text for token in words[texts.index("namespace") + 1 :] if token.is_word)
                if texts[-1] == "{":
                    self._scope(file, words[-1].inside, scope + name)
                    if "inline" in texts:
                        self.used[scope + name] = None
                elif "using" in texts:
                    self.used |= {scope + name: None, name: None}
            elif texts[-3::2] == ["extern", "{"]:
                self._scope(file, words[-1].inside, scope)
            else:
                self._statement(file, statement, written, scope)
                statements += [statement] * (not skipped)
        return statements

    def _statement(self, file: File, statement: Statement, written: list[Token], scope: Scope) -> None:
        words = statement.tokens
        texts = [token.text for token in words]
        head = _head(words[: texts.index("{")]) if "{" in texts else None
        if not head:
            if "template" not in texts:
                self._aliases(statement, scope)
            return
        start, keyword, name, bases = head
        brace = texts.index("{")
        comments = comments_of(written[: written.index(words[brace]) + 1])
        comments += [
            comment for comment in written[-1].beside if comment in file.markers and comment not in comments
        ]
        marked = not file.markers.isdisjoint(comments)
        if "template" in texts[:start]:
            if marked:
                raise file.error(words[start].line, "a template cannot be reflected", "Mark a plain struct.")
            return
        tag = name[-1] if name else ""
        definition = Definition(file, scope + name[:-1], keyword, tag, words[brace], bases, marked=marked)
        statement.defines = definition
        statement.tokens = words[:start] + words[brace:]
        if tag:
            self.tags[definition.inner_scope] = definition
        self._aliases(statement, scope)
        if marked:
            if not definition.tag and not definition.alias:
                raise file.error(
                    words[start].line, f"this {keyword} has no name", "Give it a tag or a typedef."
                )
            if not statement.public:
                raise file.error(words[start].line, f"this {keyword} is not public", "Make it public.")
            file.markers.difference_update(comments)
            definition.attributes = file.attributes(comments) + statement.attributes
            self.marked.append(definition)
        if not keyword.startswith("enum"):
            definition.members = self._scope(
                file, words[brace].inside, definition.inner_scope, keyword != "class"
            )

    def _aliases(self, statement: Statement, scope: Scope) -> None:
        words = statement.tokens
        texts = [token.text for token in words]
        if texts[0] == "using" and texts[2:3] == ["="]:  # as a typedef, with the name before any brackets
            cut = next((index for index, text in enumerate(texts) if text in ("[", "(")), len(texts))
            if cut < len(words) and groups_pointer(words[cut]):  # void (*)(int) is one more pointer
                words = [*words[3:cut], Token("*", 0), words[1]]
            else:
                words = [*words[3:cut], words[1], *words[cut:]]
        elif texts[0] == "using" and len(words) > 1:
            words = [*words[1:], words[-1]]
        elif "typedef" in texts:
            words = words[texts.index("typedef") + 1 :]
        else:
            return
        with suppress(Unreadable):  # a field of such a type is still listed, as one of another kind
            declaration = parse_declaration(words)
            for declarator in declaration.declarators:
                name, definition = declarator.name.text, statement.defines
                if definition and not definition.alias and not declarator.steps:
                    definition.alias = name
                alias = Alias(scope, definition or declaration.base, declarator.steps)
                self.aliases.setdefault((*scope, name), []).append(alias)

    def resolve(self, name: str, scope: Scope, depth: int = 0) -> tuple["str | Definition", list[str]]:
        """A type's definition, or else its plainest name, and the steps that typedefs add to it."""
        tagged = re.match(r"(?:struct|class|union|enum) ", name)
        path = tuple(name[tagged.end() if tagged else 0 :].split("::"))
        outer = [scope[:length] for length in range(len(scope), -1, -1)]
        for full in (start + path for start in [*outer, *self.used]) if path[0] else [path[1:]]:
            if full in self.tags and (
                tagged or full not in self.aliases or self.tags[full].alias == full[-1]
            ):
                return self.tags[full], []
            if full in self.aliases and not tagged and depth < 16:
                alias, *others = self.aliases[full]
                if any(other.nature != alias.nature for other in others):
                    break
                base = alias.base
                steps: list[str] = []
                if isinstance(base, str):
                    base, steps = self.resolve(base, alias.scope, depth + 1)
                return base, alias.steps + steps
        return name, []


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """A scope's statements: up to a `;`, an access label's `:`, or the end of a function or a namespace."""
    start = 0
    braces = 0
    for index, token in enumerate(tokens):
        ends = (
            token.text == ";"
            or (token.text == ":" and tokens[start].text in ACCESS)
            or index + 1 == len(tokens)
        )
        if token.text == "{" and not ends:
            braces += 1
            defines = braces == 1 and _head(without_annotations(tokens[start:index])[0])
            ends = not defines and tokens[index + 1].text not in (";", ",", "{", "(", ".")
        if ends:
            yield tokens[start : index + 1]
            start, braces = index + 1, 0


def _head(tokens: list[Token]) -> tuple[int, str, Scope, list[Token]] | None:
    """If these tokens before a `{` begin a type: where, its keyword, its name and its bases."""
    start = next((index for index in outside_templates(tokens) if tokens[index].text in TAGS), None)
    if start is None:
        return None
    keyword, rest = tokens[start].text, tokens[start + 1 :]
    if keyword == "enum" and rest and rest[0].text in TAGS:
        keyword, rest = "enum class", rest[1:]
    colon = next((index for index, token in enumerate(rest) if token.text == ":"), len(rest))
    named = [rest[index] for index in outside_templates(rest[:colon]) if rest[index].text != "final"]
    if any(token.text in ("=", "*", "&", "const", "noexcept", "override") for token in named):
        return None
    if named and not named[-1].is_word:
        return None
    # Whatever stands before the name is a macro, such as GAME_API.
    name = spelled([token for token in named if token.text != "("]).rpartition(" ")[2]
    return start, keyword, tuple(name.split("::")) if name else (), rest[colon + 1 :]
