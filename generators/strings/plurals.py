"""Plural rules: which of a text's forms goes with a number."""

import functools
import gettext
import re
from dataclasses import dataclass

from .languages import base_of

MAX_FORMS = 10  # Arabic has six
CATEGORIES = ("zero", "one", "two", "few", "many", "other")  # Unicode's names for the forms
# Enough numbers to meet every form of every language. A form goes by the first of them that takes it.
NUMBERS = (2, 1, 0, *range(3, 202), 1000, 1_000_000)
# Unicode gives Romance languages a form for whole millions, which translators' files rarely have.
MILLIONS = re.compile(r"n != 0 && n % 1000000 == 0 \? 1 : 2")


@dataclass(frozen=True)
class PluralRule:
    count: int
    expression: str  # in C, of `n`

    @property
    def header(self) -> str:
        return f"nplurals={self.count}; plural={self.expression};"

    @functools.cached_property
    def forms(self) -> dict[int, int]:
        """The form that each of NUMBERS takes."""
        form_of = gettext.c2py(self.expression)
        return {number: form_of(number) for number in NUMBERS}

    @functools.cached_property
    def examples(self) -> list[int]:
        """A number for each form."""
        first = {form: number for number, form in reversed(self.forms.items())}
        return [first.get(form, NUMBERS[0]) for form in range(self.count)]


ONE_AND_OTHER = PluralRule(2, "n != 1")


@functools.cache
def parse_rule(header: str) -> PluralRule:
    """From the value of Plural-Forms. Raises ValueError. What passes is safe to write into C."""
    found = re.fullmatch(r"\s*nplurals\s*=\s*([0-9]{1,3})\s*;\s*plural\s*=([^;]+)[;\s]*", header)
    if not found or not 1 <= int(found[1]) <= MAX_FORMS:
        raise ValueError("it is not like 'nplurals=2; plural=n != 1;'")
    expression = re.sub(r"\b0+(?=[0-9])", "", " ".join(found[2].split()))  # C would read 010 as 8
    if re.search(r"[/%] ?(?![ 1-9])|[0-9]{10}", expression):
        raise ValueError("it must divide by plain numbers above 0, of at most nine digits")
    rule = PluralRule(int(found[1]), expression)
    if not set(rule.forms.values()) <= set(range(rule.count)):
        raise ValueError(f"it chooses a form beyond the {rule.count} that it states")
    return rule


def rule_of(language: str) -> PluralRule | None:
    """Unicode's rule for whole numbers, if it has one for the language."""
    from babel.messages.plurals import PLURALS

    known = PLURALS.get(language.replace("-", "_")) or PLURALS.get(base_of(language))
    if not known:
        return None
    expression, merged = MILLIONS.subn("1", known[1])
    return PluralRule(known[0] - merged, expression)


def categories(language: str, rule: PluralRule) -> list[str]:
    """Unicode's name for each of the rule's forms."""
    from babel import Locale, localedata

    base = base_of(language)
    return list(map(Locale(base if localedata.exists(base) else "en").plural_form, rule.examples))
