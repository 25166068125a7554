"""A C or C++ file as tokens, nested by their brackets, with the `@attributes` of its comments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pipeline import AssetError

MAX_DEPTH = 64
MAX_TOKENS = 1_000_000
TOKEN = re.compile(
    r"""
      (?P<space>     [^\S\n]+ | \\\n )
    | (?P<newline>   \n )
    | (?P<comment>   //(?:\\\n|[^\n])*+ | /\*.*?(?:\*/|\Z) )
    | (?P<literal>   (?:u8|[uUL])?R"(?P<mark>[^\s()\\]{0,16})\(.*?(?:\)(?P=mark)"|\Z)
                   | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'? | \.?\d(?:[eEpP][-+]|'\w|[\w.])*+ )
    | (?P<word>      [\w$]+ )
    | (?P<symbol>    :: | << | -> | . )
    """,
    re.VERBOSE | re.DOTALL,
)
DIRECTIVE = re.compile(r'\#(?:\\\n|/\*.*?(?:\*/|\Z)|//(?:\\\n|[^\n])*+|"(?:\\.|[^"\\\n])*+"?|[^\n])*+', re.S)
MARKER = re.compile(r"^[ \t/*!<]*+@reflect\b", re.MULTILINE)
ATTRIBUTE = re.compile(
    r"""(?<![^\s/*<!])@(\w+)
        (?: \( ( (?: "(?:\\.|[^"\\])*+" | \([^()]*+\) | [^()"] )*+ ) \)
          | =("(?:\\.|[^"\\])*+"|\S+) | (\() )?""",
    re.VERBOSE,
)
GUARD = re.compile(r"!\s*defined\b[\s(]*(\w+)[\s)]*")
DOXYGEN = {"brief", "details", "note", "param", "return", "returns", "see", "todo", "warning"}
UNBALANCED = "Brackets must pair up with every branch of each #if present, and outside macros."
CLOSERS = {"(": ")", "[": "]", "{": "}"}

Attribute = tuple[str, str]  # a name, and its argument as written


@dataclass(frozen=True, eq=False)
class Comment:
    """Only those that have an @ are kept."""

    line: int
    text: str


@dataclass(slots=True, eq=False)
class Token:
    text: str
    line: int
    is_word: bool = False
    conditions: tuple[str, ...] = ()  # the #if expressions that it stands under
    above: tuple[Comment, ...] = ()  # on lines of their own, since the code before
    beside: tuple[Comment, ...] = ()  # right after it, on its line
    inside: list["Token"] = field(default_factory=list)  # for an opening bracket, up to its partner
    include: int = 0  # the line of an #include among those


def spelled(tokens: list[Token]) -> str:
    """Tokens as text again, with spaces only where a reader expects them."""
    text = ""
    for token in tokens:
        gap = text.endswith(",") or (
            (token.text[0].isalnum() or token.is_word) and re.search(r"[\w>]\Z", text[-1:])
        )
        text += " " * bool(gap) + token.text
        if token.text in CLOSERS:
            text += spelled(token.inside) + CLOSERS[token.text]
    return text


def comments_of(tokens: list[Token]) -> list[Comment]:
    return [comment for token in tokens for comment in token.above + token.beside]


class Conditions:
    """The #if blocks that are open."""

    def __init__(self) -> None:
        self.blocks: list[list[str]] = []  # each block's tests so far; the last is the one that must hold
        self.current: tuple[str, ...] = ()
        self.tokens: list[Token] = []  # all so far
        self.starts: list[int] = []  # where in those each block began
        self.changes: dict[str, int] = {}  # the last line that defines or undefines each macro

    def follow(self, directive: str, line: int) -> None:
        plain = re.sub(r"/\*.*?(?:\*/|\Z)|//.*", " ", directive.replace("\\\n", ""), flags=re.DOTALL)
        word, rest = re.findall(r"#\s*(\w*)\s*(.*)", plain.strip(), re.DOTALL)[0]
        test = "!" * word.endswith("ndef") + f"defined({rest})" if word.endswith("def") else rest
        if word in ("define", "undef") and (macro := re.match(r"\w+", rest)):
            self.changes[macro[0]] = line
            guard = self.blocks and GUARD.fullmatch(self.blocks[-1][-1])
            if word == "define" and guard and guard[1] == macro[0]:  # false by the time our header tests it
                self.blocks[-1][-1] = "1"
                for token in self.tokens[self.starts[-1] :]:
                    token.conditions = tuple(test for test in token.conditions if test != guard[0])
        elif word in ("if", "ifdef", "ifndef"):
            self.blocks.append([test])
            self.starts.append(len(self.tokens))
        elif word in ("elif", "elifdef", "elifndef", "else") and self.blocks:
            self.blocks[-1].append("1" if word == "else" else test)
        elif word == "endif" and self.blocks:
            del self.blocks[-1], self.starts[-1]
        negated = {"0": "1", "1": "0"}
        tests = [negated.get(test, f"!({test})") for *earlier, _ in self.blocks for test in earlier]
        self.current = tuple(test for test in tests + [block[-1] for block in self.blocks] if test != "1")


class File:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.tokens: list[Token] = []
        self.markers: set[Comment] = set()  # the comments with @reflect that no type has claimed yet
        self._conditions = Conditions()
        self._split(text)

    def error(self, line: int, message: str, remedy: str) -> AssetError:
        return AssetError(message, self.path, line, remedy)

    def conditions_of(self, token: Token) -> tuple[str, ...]:
        """The tables test these again after the whole file, where they must still mean the same."""
        for macro in re.findall(r"\w+", " ".join(token.conditions)):
            if (line := self._conditions.changes.get(macro, 0)) > token.line:
                message = f"this depends on {macro}, which line {line} changes"
                raise self.error(token.line, message, "Test a macro that keeps its value.")
        return token.conditions

    def attributes(self, comments: Iterable[Comment]) -> list[Attribute]:
        found = []
        for comment in comments:
            for name, bracketed, assigned, unclosed in ATTRIBUTE.findall(comment.text.removesuffix("*/")):
                if unclosed:
                    raise self.error(comment.line, f"the bracket after @{name} is not closed", "Close it.")
                if name == "reflect" or name in DOXYGEN:
                    continue
                if "\ufffd" in bracketed + assigned:
                    raise self.error(comment.line, f"@{name} is not Unicode text", "Save the file as UTF-8.")
                found.append((name, (bracketed or assigned).strip()))
        return found

    def _split(self, text: str) -> None:
        conditions = self._conditions
        brackets = [Token("", 0, inside=self.tokens)]
        above: list[Comment] = []
        position, line, fresh = 0, 1, True  # `fresh` until the line has code
        while match := (fresh and DIRECTIVE.match(text, position)) or TOKEN.match(text, position):
            kind, found, position = match.lastgroup, match[0], match.end()
            if kind is None:
                conditions.follow(found, line)
                if re.match(r"#\s*include", found):
                    brackets[-1].include = brackets[-1].include or line
                if len(conditions.blocks) > MAX_DEPTH or len(conditions.current) > 4 * MAX_DEPTH:
                    raise self.error(line, "too many #if and #elif lines apply here", "Simplify them.")
            elif kind == "newline":
                fresh = True
            elif kind == "space" or "0" in conditions.current:
                pass
            elif kind == "comment":
                if "@" in found:
                    comment = Comment(line, found)
                    if MARKER.search(found):
                        self.markers.add(comment)
                    if fresh:
                        above.append(comment)
                    else:
                        last = (brackets[-1].inside or brackets)[-1]
                        last.beside += (comment,)
                        if len(last.beside) > MAX_DEPTH:
                            raise self.error(line, "too many comments on one line", "Join them.")
            else:
                self._add(Token(found, line, kind == "word", conditions.current, tuple(above)), brackets)
                above, fresh = [], False
            line += found.count("\n")
        if len(brackets) > 1:
            raise self.error(brackets[-1].line, f"this '{brackets[-1].text}' is never closed", UNBALANCED)

    def _add(self, token: Token, brackets: list[Token]) -> None:
        self._conditions.tokens.append(token)
        if len(self._conditions.tokens) > MAX_TOKENS:
            message = f"the file has more than {MAX_TOKENS:,} tokens"
            raise self.error(token.line, message, "Move the marked types to a smaller file.")
        if token.text in (")", "]", "}"):
            if CLOSERS.get(brackets[-1].text) != token.text:
                raise self.error(token.line, f"this '{token.text}' closes nothing", UNBALANCED)
            brackets.pop()
            return
        brackets[-1].inside.append(token)
        if token.text in CLOSERS:
            brackets.append(token)
            if len(brackets) > MAX_DEPTH:
                raise self.error(token.line, f"brackets nest more than {MAX_DEPTH} deep", "Flatten the code.")
