"""Every language with every key: its own text where that is fit to ship, and else the default's."""

import re
from dataclasses import dataclass, field

from pipeline.errors import warn

from .catalogue import Text, shown, some
from .languages import base_of
from .originals import Msgids, has_ids, msgids_of, plural_rule, take_default
from .placeholders import difference, marks_of
from .plurals import ONE_AND_OTHER, PluralRule, categories
from .reading import Language
from .settings import Strings
from .shaping import gather_plurals, named_plurals, split_lists


@dataclass
class Translation:
    code: str
    rule: PluralRule
    texts: dict[str, Text]  # without those that it takes from the default
    plural_ids: dict[str, str] = field(default_factory=dict)  # the default's, from PO files

    def filled(self, default: "Translation") -> dict[str, Text]:
        """A text for every key."""
        texts = default.texts | self.texts
        for key, text in default.texts.items():
            if isinstance(text, list) and key not in self.texts:
                texts[key] = refit(text, default.rule, self.rule)
        return texts


def refit(forms: list[str], theirs: PluralRule, ours: PluralRule) -> list[str]:
    """A plural of another language, with the forms of our rule."""
    fitted = [forms[theirs.forms[number]] for number in ours.examples]
    general = forms[theirs.forms[5]]
    for number, form in ours.forms.items():
        # Russian's form for 1 also serves 21, where "One day ago" would be untrue.
        if fitted[form] != forms[theirs.forms[number]] and difference([fitted[form]], [general], None, False):
            fitted[form] = general
    return fitted


def complete(languages: dict[str, Language], table: Strings) -> list[Translation]:
    """The default, and then the others by their codes."""
    source = take_default(languages, table)
    others = [languages[code] for code in sorted(languages)]
    rule = plural_rule(source, table)
    named = named_plurals(source, rule)
    gather_plurals(source, rule, named, kept=_unused_forms(source, rule, named))
    plurals = {
        key for key, text in source.texts.items() if isinstance(text, list) and len(text) == rule.count
    }
    split_lists(source, plurals)
    # Where msgids are names, one that the default lacks is out of date. Elsewhere it is the default's text.
    msgids = msgids_of([source] if has_ids(source) else [source, *others])
    default = _default(source, rule, msgids)

    marks = {key: marks_of(text) for key, text in default.texts.items() if isinstance(text, str)}
    done: dict[str, Translation] = {}
    for language in others:
        rule = plural_rule(language, table)
        gather_plurals(language, rule, named, kept=default.texts)
        split_lists(language, {key for key, text in default.texts.items() if isinstance(text, list)})
        texts = _fit_texts(language, rule, default, marks, msgids, table.markup)
        if (parent := done.get(_parent(language))) and parent.rule.count == rule.count:
            texts = parent.texts | texts
        _warn_of_gaps(language, texts, default)
        done[language.code] = Translation(language.code, rule, texts)
    return [default, *done.values()]


def _unused_forms(default: Language, rule: PluralRule, named: dict[str, str]) -> set[str]:
    """English has no form for zero, but games give one. It stays a text of its own."""
    if not named or "zero" in categories(default.code, rule):
        return set()
    return {key + mark + "zero" for key, mark in named.items() if default.texts.get(key + mark + "zero")}


def _parent(language: Language) -> str:
    """In Java, ui_de_AT.properties holds only what differs from ui_de.properties."""
    inherits = re.fullmatch("[a-z]+_[A-Z]{2}", language.code) and language.sources[0].is_java
    return base_of(language.code) if inherits else ""


def _default(source: Language, rule: PluralRule, msgids: Msgids) -> Translation:
    texts = source.texts | msgids.texts
    are_names = has_ids(source)
    for key, text in msgids.texts.items():
        if isinstance(text, list):
            text = texts[key] = refit(text, ONE_AND_OTHER, rule)
        own = source.texts.get(key)
        # A doubtful text is better than a name.
        if own and (are_names or key not in source.source_of[key].catalogue.fuzzy):
            if isinstance(text, str):
                texts[key] = own if isinstance(own, str) or len(own) == rule.count else own[0]
            elif isinstance(own, list):
                pairs = zip(own + text[len(own) :], text, strict=False)
                texts[key] = [mine or msgid for mine, msgid in pairs]
    if are_names and (unwritten := [key for key in msgids.texts if not any(source.texts[key])]):
        problem = f"{source.code} has no text for {some(unwritten)}, so the game shows the msgid"
        warn(problem, *source.place(unwritten[0]), remedy="Write one.")
    plural_ids = {key: text[1] for key, text in msgids.texts.items() if isinstance(text, list)}
    return Translation(source.code, rule, texts, plural_ids)


def _fit_texts(
    language: Language,
    rule: PluralRule,
    default: Translation,
    marks: dict[str, list[str]],
    msgids: Msgids,
    markup: list[str],
) -> dict[str, Text]:
    """Those that can ship. `marks` has those of the default's plain texts."""
    fuzzy = language.fuzzy()
    texts: dict[str, Text] = {}
    for key, text in language.texts.items():
        if not text or key in fuzzy:
            continue
        if isinstance(text, str) and marks_of(text) == marks.get(key):
            texts[key] = text
        elif key in default.texts:
            text = language.texts[key] = _with_forms(key, text, default.texts[key], language, rule)
            if text and _is_safe(key, text, language, default, msgids, markup):
                texts[key] = text
    return texts


def _warn_of_gaps(language: Language, texts: dict[str, Text], default: Translation) -> None:
    fuzzy = language.fuzzy()
    absent = [key for key, original in default.texts.items() if key not in texts and any(original)]
    # The others were refused for their placeholders, each with its own warning.
    if missing := [key for key in absent if key in fuzzy or not language.texts.get(key)]:
        doubtful = len(fuzzy.intersection(missing))
        problem = f"{language.code} lacks {len(missing)} of {len(default.texts)} texts"
        problem += f" ({doubtful} fuzzy)" * bool(doubtful)
        problem += f", which stay in {default.code}: {some(missing)}"
        warn(problem, language.sources[0].path, remedy="Translate them.")
    if unknown := [key for key, text in language.texts.items() if key not in default.texts and any(text)]:
        problem = f"{default.code} has no such keys, so {language.code}'s are left out: {some(unknown)}"
        warn(problem, *language.place(unknown[0]), remedy=f"Remove them, or add them to {default.code}.")


def _with_forms(key: str, text: Text, original: Text, language: Language, rule: PluralRule) -> Text:
    """The text, as a plural if the original is one. Empty if it is unfinished."""
    forms = [text] if isinstance(text, str) else text
    if not any(forms):
        return ""
    if isinstance(original, str):
        return forms[0]
    if len(forms) != rule.count:
        problem = f"{shown(key)} has {len(forms)} plural forms, but {language.code} has {rule.count}"
        warn(problem, *language.place(key), remedy=f"Give it one for each of {rule.header}")
        if not language.source_of[key].is_po:
            forms = forms + forms[-1:] * rule.count
    forms = forms[: rule.count]
    return forms if len(forms) == rule.count and all(forms) else ""


def _is_safe(
    key: str, text: Text, language: Language, default: Translation, msgids: Msgids, markup: list[str]
) -> bool:
    """Warns of placeholders that differ."""
    forms, originals = ([each] if isinstance(each, str) else each for each in (text, default.texts[key]))
    differs = difference(forms, originals, msgids.is_printf.get(key), language.source_of[key].is_java, markup)
    if differs is None:
        return True
    found, wanted = (", ".join(each) or "none" for each in (differs.found, differs.wanted))
    problem = (
        f"the placeholders of {shown(key)} are {found} in {language.code}, but {wanted} in {default.code}"
    )
    remedy = "Give it the same ones."
    if differs.crashes:
        problem += f", so it stays in {default.code}"
        remedy += " To change their order, number them: %2$s, %1$d. A percent sign is %%."
    else:
        remedy += " List in `markup` the names that a translation may add or drop."
    warn(problem, *language.place(key), remedy=remedy)
    return not differs.crashes
