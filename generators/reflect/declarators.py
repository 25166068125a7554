"""One declaration, such as `const Item *slots[4], *held;`, as a base type and what each name makes of it."""

import re
from dataclasses import dataclass

from .tokens import Attribute, Token, spelled

TAGS = ("struct", "class", "union", "enum")
QUALIFIERS = {"const", "volatile", "mutable", "restrict", "__restrict", "__restrict__", "typename", "_Atomic"}
BUILTIN = {"void", "bool", "_Bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"}
ANNOTATIONS = {"alignas", "_Alignas", "__attribute__", "__declspec"}
COMPUTED = {"decltype", "typeof", "__typeof__", "_Atomic", "_BitInt"}


class Unreadable(Exception):
    """What a declaration has that the tables cannot describe."""


@dataclass
class Declarator:
    name: Token
    steps: list[str]  # from the name outwards: "array", "pointer", "function", or what has no offset
    spelling: str  # without the name: "*[4]"


@dataclass
class Declaration:
    base: str  # "unsigned int", "struct Item", "game::Item", "std::vector<int>"; "" for a definition
    spelling: str  # with qualifiers
    declarators: list[Declarator]


def scalar_kind(base: str) -> str:
    """The kind of a type that the language or its library defines, or else "other"."""
    name = base.removeprefix("::").removeprefix("std::")
    words = set(name.split())
    if name in ("bool", "_Bool"):
        return "bool"
    if name == "char":
        return "char"
    if words <= BUILTIN:
        return "float" if words & {"float", "double"} else "uint" if "unsigned" in words else "int"
    if re.fullmatch(r"u?int(?:_least|_fast)?(?:8|16|32|64)_t|u?int(?:ptr|max)_t|ptrdiff_t|ssize_t", name):
        return "uint" if name[0] == "u" else "int"
    return "uint" if name in ("size_t", "byte", "char8_t", "char16_t", "char32_t") else "other"


def without_annotations(tokens: list[Token]) -> tuple[list[Token], list[Attribute]]:
    """The tokens without `alignas(8)` and its like, and the attributes that stood in `[[...]]`."""
    kept: list[Token] = []
    attributes = []
    for token in tokens:
        if token.text == "(" and kept and kept[-1].text in ANNOTATIONS:
            kept.pop()
        elif token.text == "[" and [inner.text for inner in token.inside] == ["["]:
            for part in filter(None, split_at_commas(token.inside[0].inside)):
                arguments = part.pop().inside if part[-1].text == "(" else []
                attributes.append((spelled(part), spelled(arguments)))
        elif token.text != "__extension__":
            kept.append(token)
    return kept, attributes


def template_ends(tokens: list[Token]) -> dict[int, int]:
    """For each `<` that opens template arguments, the index of its `>`."""
    ends, opened = {}, []
    for index, token in enumerate(tokens):
        if token.text == "<" and index and tokens[index - 1].is_word:
            opened.append(index)
        elif token.text == ">" and opened:
            ends[opened.pop()] = index
        elif token.text == "=":
            opened.clear()
    return ends


def outside_templates(tokens: list[Token]) -> list[int]:
    ends, indices, index = template_ends(tokens), [], 0
    while index < len(tokens):
        if index not in ends:
            indices.append(index)
        index = ends.get(index, index) + 1
    return indices


def split_at_commas(tokens: list[Token]) -> list[list[Token]]:
    commas = [index for index in outside_templates(tokens) if tokens[index].text == ","]
    return [tokens[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(tokens)], strict=True)]


def groups_pointer(token: Token) -> bool:
    """Whether a bracket is that of `void (*f)(int)`, with or without a calling convention."""
    texts = [inner.text for inner in token.inside[:2]]
    return token.text == "(" and (texts[:1] in (["*"], ["&"]) or texts[1:] == ["*"])


def parse_declaration(tokens: list[Token]) -> Declaration:
    """A type that is defined in place stands as a single `{` token."""
    ends = template_ends(tokens)
    words: list[str] = []
    index = 0
    while index < len(tokens):
        token, start = tokens[index], index
        text = token.text
        following = tokens[index + 1].text if index + 1 < len(tokens) else ""
        wanted = not words or words[-1] in TAGS
        if text in COMPUTED and following == "(" and wanted:
            index += 2
        elif text in QUALIFIERS:
            index += 1
            continue
        elif (text in BUILTIN and BUILTIN.issuperset(words)) or (wanted and (text in TAGS or text == "{")):
            index += 1
        elif wanted and (token.is_word or text == "::"):
            index = _end_of_name(tokens, index, ends)
        else:
            break
        words.append("" if text == "{" else spelled(tokens[start:index]))
    if not words or index == len(tokens):
        raise Unreadable("this is no declaration that can be read without expanding macros")
    declarators = [_declarator(part) for part in split_at_commas(tokens[index:])]
    spelling = spelled([token for token in tokens[:index] if token.text not in ("{", "mutable")])
    return Declaration(" ".join(words), spelling, declarators)


def _end_of_name(tokens: list[Token], index: int, ends: dict[int, int]) -> int:
    """Past a name like `::game::Pool<Item, 4>::Handle`."""
    index += tokens[index].text == "::"
    while True:
        index = ends.get(index + 1, index) + 1
        if index + 1 >= len(tokens) or tokens[index].text != "::":
            return min(index, len(tokens))
        index += 1


def _declarator(tokens: list[Token]) -> Declarator:
    texts = [token.text for token in tokens]
    end = next((index for index, text in enumerate(texts) if text in ("=", "{", ":")), len(texts))
    start = next(
        (i for i, text in enumerate(texts) if text not in QUALIFIERS and text not in ("*", "&")), end
    )
    if start >= end:
        raise Unreadable("this declaration names no field")
    core, suffixes = tokens[start], tokens[start + 1 : end]
    if groups_pointer(core):
        inner = _declarator(core.inside[core.inside[0].is_word :])
        result = Declarator(inner.name, inner.steps, f"({inner.spelling})")
    else:
        result = Declarator(core, [], "")
    if (
        not result.name.is_word
        or core.text in BUILTIN
        or any(t.text not in ("[", "(", "noexcept") for t in suffixes)
    ):
        raise Unreadable("this is no declaration that can be read without expanding macros")
    for suffix in suffixes:
        result.steps.append(
            "function" if suffix.text != "[" else "array" if suffix.inside else "flexible array"
        )
    result.steps += [
        "pointer" if text == "*" else "reference" for text in texts[:start][::-1] if text in "*&"
    ]
    if texts[end : end + 1] == [":"]:
        result.steps.insert(0, "bit-field")
    result.spelling = spelled(tokens[:start]) + result.spelling + spelled(suffixes)
    return result
