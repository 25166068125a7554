"""Small projects of translations."""

import json

RUSSIAN = (
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"
)


def po(body, language="", plural_forms="", charset="UTF-8"):
    fields = {"Language": language, "Content-Type": f"text/plain; charset={charset}"}
    fields["Plural-Forms"] = plural_forms
    header = "".join(f'"{name}: {value}\\n"\n' for name, value in fields.items() if value)
    return f'msgid ""\nmsgstr ""\n{header}\n{body}'


def entries(texts):
    """PO entries, where a key may be a msgid and its plural."""
    lines = []
    for key, text in texts.items():
        if isinstance(key, tuple):
            lines += [f"msgid {quoted(key[0])}", f"msgid_plural {quoted(key[1])}"]
            lines += [*(f"msgstr[{index}] {quoted(form)}" for index, form in enumerate(text)), ""]
        else:
            lines += [f"msgid {quoted(key)}", f"msgstr {quoted(text)}", ""]
    return "\n".join(lines)


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def build(game, files, keys="", fails=False):
    """What the build printed. A dict is written as JSON."""
    for name, content in files.items():
        game.asset(name, json.dumps(content) if isinstance(content, dict) else content)
    game.settings(f'[[strings]]\nname = "text"\nfiles = "**"\n{keys}')
    return game.doit(fails=fails).output


def texts(game, name="text"):
    return {path.stem: json.loads(path.read_bytes()) for path in (game.built / name).glob("*.json")}


def warnings(output):
    return [line.removeprefix("assets/source/") for line in output.splitlines() if ": warning: " in line]
