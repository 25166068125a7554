"""The texts as C: an enum of keys, and a lookup by language."""

import posixpath
from collections import defaultdict

import xxhash

from pipeline.formats import c_source

from .completing import Translation

MAX_NAME = 60  # a msgid may be a whole paragraph

HEADER = """\
typedef enum {name}_id {{
{members}    {name}_count
}} {name}_id;

/* A language is an index into these codes. 0 is the default. */
extern const char *const {name}_languages[];
extern const int {name}_language_count;

/* The language for a code such as "de", "pt-BR" or "de_AT.UTF-8": that one, or else another region's,
   or else the default. */
int {name}_language(const char *code);

/* A text in UTF-8, or NULL for {name}_count. Of a plural, it is the form for 1. */
const char *{name}_get(int language, {name}_id id);

/* The form of a text that goes with the number n. */
const char *{name}_plural(int language, {name}_id id, unsigned long n);

/* The id of a key, or {name}_count if there is none. */
{name}_id {name}_find(const char *key);"""

SOURCE = """\
/* Plural rules come from translators' files, and are written for no compiler's taste. */
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wtype-limits"
#endif

const char *const {name}_languages[] = {{{codes}}};
const int {name}_language_count = {count};

/* NULL stands for the default's text. A plural's forms follow one another, each with its NUL. */
static const char *const {name}_texts[][{name}_count + 1] = {{
{texts}}};

static const struct {name}_entry {{ const char *key; {name}_id id; }} {name}_sorted[] = {{
{entries}    {{NULL, {name}_count}}
}};

static int {name}_is_plural({name}_id id)
{{
    switch (id) {{
{plurals}    default: return 0;
    }}
}}

static unsigned long {name}_form(int language, unsigned long n)
{{
    unsigned long form = 0, forms = 1;
    (void)n;
    switch (language) {{
{rules}    }}
    return form < forms ? form : 0;
}}

const char *{name}_plural(int language, {name}_id id, unsigned long n)
{{
    const char *text;
    unsigned long form;
    if ((unsigned long)id + 1 > (unsigned long){name}_count) return NULL;
    if (language < 0 || language >= {name}_language_count || !{name}_texts[language][id]) language = 0;
    text = {name}_texts[language][id];
    form = {name}_is_plural(id) ? {name}_form(language, n) : 0;
    for (; form > 0; form--) text += strlen(text) + 1;
    return text;
}}

const char *{name}_get(int language, {name}_id id)
{{
    return {name}_plural(language, id, 1);
}}

/* One letter of a code, in lower case; '_' between its parts, and 0 at its end. */
static int {name}_letter(char c)
{{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '-' || c == '@' ? '_' : c == '.' ? 0 : c;
}}

int {name}_language(const char *code)
{{
    int language, best = 0, best_score = 0;
    for (language = 0; code && language < {name}_language_count; language++) {{
        const char *known = {name}_languages[language];
        int at, score = 0;
        /* Two points for each leading part that they share, and one if ours has no other. */
        for (at = 0;; at++) {{
            int ours = {name}_letter(known[at]), theirs = {name}_letter(code[at]);
            if ((ours == '_' || !ours) && (theirs == '_' || !theirs)) score += ours ? 2 : 3;
            if (ours != theirs || !ours) break;
        }}
        if (score > best_score) {{
            best = language;
            best_score = score;
        }}
    }}
    return best;
}}

{search}

{name}_id {name}_find(const char *key)
{{
    const struct {name}_entry *entry = {name}_search(key);
    return entry ? entry->id : {name}_count;
}}"""


def c_files(output: str, translations: list[Translation]) -> list[bytes]:
    """The header and the source. The header changes only with the keys."""
    name, default = c_source.identifier(output), translations[0].texts
    constants = _constants(name, list(default))
    members = "".join(f"    {constant},\n" for constant in constants.values())
    header = c_source.header_file(f"{output}.h", HEADER.format(name=name, members=members))

    keys = sorted(default, key=str.encode)
    entries = zip(c_source.string_literals(keys), map(constants.get, keys), strict=True)
    plurals = [constants[key] for key, text in default.items() if isinstance(text, list)]
    signature = f"static const struct {name}_entry *{name}_search(const char *key)"
    body = SOURCE.format(
        name=name,
        codes=", ".join(c_source.string_literal(each.code) for each in translations),
        count=len(translations),
        texts="".join(_row(each, list(default)) for each in translations),
        entries="".join(f"    {{{key}, {constant}}},\n" for key, constant in entries),
        plurals="".join(f"    case {constant}: return 1;\n" for constant in plurals),
        rules="".join(
            f"    case {number}: form = {each.rule.expression}; forms = {each.rule.count}; break;\n"
            for number, each in enumerate(translations)
        ),
        search=c_source.search_function(
            signature, len(keys), f"struct {name}_entry ", f"{name}_sorted[middle]", "strcmp(key, row->key)"
        ),
    )
    source = c_source.source_file(body, [f"{posixpath.basename(c_source.file_name(output))}.h", "<string.h>"])
    return [header.encode(), source.encode()]


def _row(translation: Translation, keys: list[str]) -> str:
    texts = translation.texts
    joined = (text if isinstance(text, str) else "\0".join(text) for text in texts.values())
    literals = dict(zip(texts, c_source.string_literals(list(joined)), strict=True))
    lines = "".join(f"        {literals.get(key, 'NULL')},\n" for key in keys)
    return f"    {{ {c_source.comment(translation.code)}\n{lines}        NULL\n    }},\n"


def _constants(name: str, keys: list[str]) -> dict[str, str]:
    """Keys such as "Quit" and "Quit?" share a name. The plain word keeps it, and the others gain a hash."""
    constants = dict(zip(keys, c_source.constants(name, keys), strict=True))
    sharing = defaultdict(list)
    for key, constant in constants.items():
        sharing[constant].append(key)
    for constant, group in sharing.items():
        plain = group if len(group) == 1 else [key for key in group if key.isidentifier()]
        for key in group:
            if [key] != plain or len(constant) > MAX_NAME:
                digest = xxhash.xxh32_hexdigest(key.encode()).upper()
                constants[key] = f"{constant[: MAX_NAME - 9].rstrip('_')}_{digest}"
    return constants
