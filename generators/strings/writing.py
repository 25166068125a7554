"""The outputs: JSON, gettext's MO, and the index of languages."""

import struct
from itertools import accumulate

import msgspec

from pipeline import Rule

from .c_code import c_files
from .catalogue import CONTEXT
from .completing import Translation
from .settings import Strings

MO_MAGIC = 0x950412DE


def write(rule: Rule, table: Strings, translations: list[Translation]) -> None:
    default = translations[0]
    contents = c_files(table.name, translations) if "c" in table.format else []
    if table.index:
        rules = {
            each.code: {"forms": each.rule.count, "plural": each.rule.expression} for each in translations
        }
        contents.append(msgspec.json.encode({"default": default.code, "languages": rules}) + b"\n")
    for output, content in zip(rule.outputs, contents, strict=True):
        output.write_bytes(content)

    formats = [each for each in table.format if each != "c"]
    for format, pattern in zip(formats, rule.output_patterns, strict=True):
        start, _, end = str(pattern).rpartition("*")
        for translation in translations:
            content = _json(translation, default) if format == "json" else _mo(translation, default)
            rule.stage(start + translation.code + end).write_bytes(content)


def _json(translation: Translation, default: Translation) -> bytes:
    return msgspec.json.encode(translation.filled(default)) + b"\n"


def _mo(translation: Translation, default: Translation) -> bytes:
    header = "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n"
    messages = {
        b"": f"Language: {translation.code}\n{header}Plural-Forms: {translation.rule.header}\n".encode()
    }
    for key, text in translation.filled(default).items():
        if isinstance(text, list):
            plural_id = default.plural_ids.get(key, key)
            # Without an entry gettext chooses between the msgids by English's rule, which suits them better.
            if key in translation.texts or default.texts[key] != [key.rpartition(CONTEXT)[2], plural_id]:
                messages[f"{key}\0{plural_id}".encode()] = "\0".join(text).encode()
        elif key:  # the empty key is the header's
            messages[key.encode()] = text.encode()

    # There is no hash table, so readers search the sorted keys.
    keys = sorted(messages)
    strings = [*keys, *map(messages.__getitem__, keys)]
    start = 28 + 8 * len(strings)
    places = [0] * (2 * len(strings))
    places[::2] = map(len, strings)
    places[1::2] = list(accumulate((len(each) + 1 for each in strings), initial=start))[:-1]
    numbers = [MO_MAGIC, 0, len(keys), 28, 28 + 8 * len(keys), 0, start, *places]
    return struct.pack(f"<{len(numbers)}I", *numbers) + b"\0".join(strings) + b"\0"
