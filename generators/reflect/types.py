"""The marked types' fields and values. Offsets, sizes and numbers are left to the compiler."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from .declarations import ACCESS, Declarations, Definition, Statement
from .declarators import (
    BUILTIN,
    COMPUTED,
    Declarator,
    Unreadable,
    groups_pointer,
    outside_templates,
    parse_declaration,
    scalar_kind,
    split_at_commas,
    without_annotations,
)
from .tokens import MAX_DEPTH, Attribute, Token, comments_of, spelled

MAX_RANK = 4
MAX_MEMBERS = 100_000  # bases and nested types can multiply them
NOT_FIELDS = {
    "static",
    "typedef",
    "using",
    "friend",
    "template",
    "operator",
    "static_assert",
    "_Static_assert",
}
SKIP = "Write it another way, or leave it out with `// @skip`."


@dataclass
class Entry:
    """An enum's value, or the part of a field that is the same."""

    name: str
    attributes: list[Attribute]
    conditions: tuple[str, ...]


@dataclass
class Field(Entry):
    spelling: str
    kind: str  # of one element
    rank: int
    type: "Type | None"
    in_union: bool


@dataclass(eq=False)
class Type:
    name: str
    definition: Definition
    # A type with no name is reached through a field: `owner` is the named type, and `member` the way there.
    owner: Definition
    member: str = ""
    fields: list[Field] = field(default_factory=list)
    values: list[Entry] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return {"class": "struct", "enum class": "enum"}.get(self.definition.keyword, self.definition.keyword)


def reflected_types(marked: list[Definition], declarations: Declarations) -> list[Type]:
    reader = Reader(declarations)
    for definition in marked:
        reader.named(definition)
    for reflected in reader.types:  # grows, as types that are defined inside others turn up
        if line := reflected.definition.body.include:
            message = f"an #include here hides part of {reflected.name}"
            raise reflected.definition.file.error(line, message, "Write its members out.")
        if reflected.kind == "enum":
            reflected.values = list(_values(reflected.definition))
        else:
            reflected.fields = reader.fields(reflected, reflected.definition, False, 0)
    return reader.types


def _type_of(definition: Definition) -> Type:
    return Type("::".join((*definition.scope, definition.alias or definition.tag)), definition, definition)


def _values(definition: Definition) -> Iterator[Entry]:
    file = definition.file
    tokens = definition.body.inside
    commas = (token for token in map(tokens.__getitem__, outside_templates(tokens)) if token.text == ",")
    for written in filter(None, split_at_commas(tokens)):
        words, attributes = without_annotations(written)
        name = written[0]
        attributes += file.attributes(comments_of([*written, *islice(commas, 1)]))
        if ("skip", "") in attributes:
            continue
        plain = name.is_word and [token.text for token in words[1:2]] in ([], ["="])
        if not plain or any(token.conditions != name.conditions for token in words):
            raise file.error(name.line, "this value cannot be read without expanding macros", SKIP)
        yield Entry(name.text, attributes, file.conditions_of(name))


class Reader:
    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self.budget = MAX_MEMBERS
        self.types: list[Type] = []
        self.by_definition: dict[Definition, Type] = {}

    def named(self, definition: Definition) -> Type:
        if definition not in self.by_definition:
            self.types.append(_type_of(definition))
            self.by_definition[definition] = self.types[-1]
        return self.by_definition[definition]

    def fields(self, owner: Type, definition: Definition, in_union: bool, depth: int) -> list[Field]:
        """The fields that `definition` gives to `owner`: as itself, as a base, or as an anonymous member."""
        self.budget -= 1 + sum(len(split_at_commas(member.tokens)) for member in definition.members)
        if self.budget < 0:
            message = f"the file's marked types have more than {MAX_MEMBERS:,} members"
            raise definition.file.error(definition.body.line, message, "Split them between files.")
        in_union = in_union or definition.keyword == "union"
        own: list[Field] = []
        for statement in definition.members:
            try:
                own += self._member(owner, definition, statement, in_union, depth)
            except Unreadable as problem:
                raise definition.file.error(statement.tokens[0].line, str(problem), SKIP) from None
        names = {field.name for field in own}
        inherited = [field for field in self._inherited(owner, definition, depth) if field.name not in names]
        return inherited + own

    def _inherited(self, owner: Type, definition: Definition, depth: int) -> Iterator[Field]:
        if ("skip_bases", "") in definition.attributes:
            return
        seen: set[str] = set()
        for written in filter(None, split_at_commas(definition.bases)):
            texts = {token.text for token in written}
            name = spelled([token for token in written if token.text not in (*ACCESS, "virtual")])
            base, _ = self.declarations.resolve(name, definition.scope)
            public = "public" in texts or (definition.keyword == "struct" and texts.isdisjoint(ACCESS))
            problem = "is not defined in `files`, or is a template"
            if "virtual" in texts or not public:
                problem = "is virtual or not public"
            elif isinstance(base, Definition) and depth < MAX_DEPTH:
                fields = self.fields(owner, base, False, depth + 1)
                if seen.isdisjoint(names := {field.name for field in fields}):
                    seen |= names
                    yield from fields
                    continue
                problem = "repeats a field of another base"
            remedy = "Change that, or leave inherited fields out with `// @reflect @skip_bases`."
            raise definition.file.error(written[0].line, f"the base {name} {problem}", remedy)

    def _member(
        self, owner: Type, definition: Definition, statement: Statement, in_union: bool, depth: int
    ) -> Iterator[Field]:
        file, words, inner = definition.file, statement.tokens, statement.defines
        shared = file.attributes(statement.above) + statement.attributes
        if not _declares_data(words, definition.tag):
            return
        only = words[0].line == words[-1].line or len(split_at_commas(words)) == 1
        if ("skip", "") in shared + file.attributes(statement.beside if only else ()):
            return
        if inner and words[-1].text == "{" and len(words) == 1:
            if not inner.tag and not inner.keyword.startswith("enum") and statement.public:
                yield from self.fields(owner, inner, in_union, depth + 1)
            return
        if not statement.public:
            raise Unreadable("a field that is not public has no offset that the tables can use")
        if any(token.conditions != words[0].conditions for token in words):
            raise Unreadable("an #if divides this declaration")
        declaration = parse_declaration(words)
        for declarator in declaration.declarators:
            # In `float x, y; // @unit=m` the comment is for both; on lines of their own, each has its own.
            beside = [comment for comment in statement.beside if only or comment.line == declarator.name.line]
            attributes = shared + file.attributes(beside)
            if ("skip", "") in attributes:
                continue
            base, steps = (
                (inner, []) if inner else self.declarations.resolve(declaration.base, definition.inner_scope)
            )
            whole = replace(declarator, steps=declarator.steps + steps)
            kind, rank, target = self._element(owner, whole, base, inner)
            spelling = declaration.spelling
            if inner:
                spelling = f"{spelling} {inner.keyword} {inner.tag}".strip()
            spelling += " " * declarator.spelling.startswith(("*", "(")) + declarator.spelling
            name, conditions = declarator.name.text, file.conditions_of(declarator.name)
            yield Field(name, attributes, conditions, spelling, kind, rank, target, in_union)

    def _element(
        self, owner: Type, declarator: Declarator, base: str | Definition, inner: Definition | None
    ) -> tuple[str, int, Type | None]:
        """Below a field's array dimensions: the kind, how many those are, and the type if it is reflected."""
        name = declarator.name.text
        rank = len(list(takewhile("array".__eq__, declarator.steps)))
        steps = declarator.steps[rank:]
        if steps and steps[0] != "pointer":
            raise Unreadable(f"'{name}' is a {steps[0]}, which has no offset or size of its own")
        if rank > MAX_RANK:
            raise Unreadable(f"'{name}' has more than {MAX_RANK} dimensions")
        target = None
        if isinstance(base, Definition) and base.reflected:
            # A marked type of another file is that file's to describe.
            target = _type_of(base) if base.marked else self.named(base)
        elif inner and not steps:
            member = f"{owner.member}.{name}".lstrip(".") + "[0]" * rank
            self.types.append(target := Type(f"{owner.name}.{name}", inner, owner.owner, member))
        if steps:
            text = steps == ["pointer"] and base == "char"
            return "string" if text else "pointer", rank, target if steps == ["pointer"] else None
        if target:
            return target.kind, rank, target
        return scalar_kind(base) if isinstance(base, str) else "other", rank, None


def _declares_data(words: list[Token], tag: str) -> bool:
    """False for functions, and for all else in a struct that takes no room in it."""
    outside = [words[index] for index in outside_templates(words)]
    head = list(takewhile(lambda token: token.text not in ("=", "{"), outside))
    texts = [token.text for token in head]
    if not NOT_FIELDS.isdisjoint(texts) or texts[:1] == [":"]:
        return False
    if texts[:1] in (["struct"], ["class"], ["union"], ["enum"]) and len(words) == 2:
        return False  # a forward declaration
    if ":" in texts[1:] and BUILTIN.issuperset(texts[: texts.index(":")]):
        return False  # padding bits
    if "(" not in texts or not (bracket := texts.index("(")):
        return True
    before = texts[bracket - 1]
    following = texts[bracket + 1 : bracket + 2]
    if before == tag and following not in (["("], ["["]):
        return False  # a constructor or a destructor
    if before in COMPUTED or (groups_pointer(head[bracket]) and following in (["("], ["["])):
        return True
    # What is left is a function, unless it looks like a macro: FIELDS(...), or `int hp GUARDED(...)`.
    return bracket == 1 or (before.isupper() and bracket > 2 and words[-1] is head[bracket])
