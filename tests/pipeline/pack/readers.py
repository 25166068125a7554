"""The three readers behind one face, so that one suite of cases runs against them all.

A call is `reader.CALL(*words)`. Records come back as dictionaries, blobs as bytes, refusals as PackError.
"""

import functools
import json
import subprocess
from pathlib import Path

import msgspec

from pipeline.pack import PackError, open_pack
from pipeline.pack.layout import TABLES, type_of
from tests.game import REPOSITORY, WINDOWS

HERE = Path(__file__).parent
INCLUDE = REPOSITORY / "pipeline" / "include"
# MinGW has none.
SANITIZERS = [] if WINDOWS else ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def plain(value):
    """A record as the drivers print it."""
    if isinstance(value, msgspec.Struct):
        return plain(msgspec.structs.asdict(value))
    if hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


class PythonReader:
    pack = None

    def __getattr__(self, call):
        return lambda *words: plain(getattr(self.pack, call)(*words))

    def open(self, path, timeout=10):
        self.stop()
        self.pack = open_pack(path, timeout)

    def open_blob(self, key):
        with self.pack as outer:
            self.pack = outer.open_blob(key)

    def record(self, table, name):
        return plain(getattr(self.pack, table).get(name))

    def names(self, table):
        return list(getattr(self.pack, table))

    def prefetch(self, *keys):
        return self.pack.prefetch(keys)

    def release(self, *keys):
        self.pack.release(keys)

    def stop(self):
        if self.pack:
            self.pack.close()


class Driven:
    """A reader in a process of its own."""

    def __init__(self, command, format_line):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.format_line = format_line

    def __getattr__(self, call):
        return functools.partial(self.ask, call)

    def ask(self, *words):
        self.process.stdin.write(self.format_line(words).encode() + b"\n")
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, "the reader crashed"
        answer = json.loads(line.decode(errors="replace"))
        if "error" in answer:
            raise PackError(answer["error"])
        return bytes.fromhex(answer["result"]) if words[0] == "blob" else answer["result"]

    def stop(self):
        self.process.communicate()
        assert self.process.returncode == 0, "the reader crashed or leaked"


def js_reader():
    command = ["node", "--no-warnings", HERE / "driver.mjs", INCLUDE / "asset_pack.js"]
    return Driven(command, functools.partial(json.dumps, default=str))


def c_reader(program, how):
    return Driven([program, how], lambda words: "\t".join(map(str, words)))


def compile_driver(folder, *command):
    """The driver prints each field by its name in the C structs, so the compiler works out where it lies."""
    tables = [name for name in TABLES if name not in ("text", "needs", "areas")]
    lines = [
        "#define LIST(count, put) do { uint32_t i; putchar('['); "
        "for (i = 0; i < (count); i++) { if (i) putchar(','); put; } putchar(']'); } while (0)",
        *(f"static void put_{name}(uint32_t row);" for name in tables),
    ]
    for name in tables:
        lines.append(f"static void put_{name}(uint32_t row) {{")
        lines += [_printer(type_of(TABLES[name]), f"pack.{name}[row]"), "}"]
    (folder / "printers.h").write_text("\n".join(lines) + "\n")
    includes = ["-I", INCLUDE, "-I", folder]
    subprocess.run([*command, *includes, HERE / "driver.c", "-o", folder / "driver"], check=True)
    return folder / "driver"


def _printer(stored, value):
    match stored.kind:
        case "record":
            fields = (
                f'put_text("{n}"); putchar(58); {_printer(t, f"{value}.{n}")}' for n, _, t in stored.fields
            )
            return "putchar('{');\n" + " putchar(',');\n".join(fields) + " putchar('}');"
        case "list":
            return f"LIST({value}.count, put_{stored.target}({value}.first + i));"
        case "text":
            return f"put_text(pack.text + {value});"
        case "ref" | "ref?":
            name = f"pack.{stored.target}[{value}].{type_of(TABLES[stored.target]).fields[0].name}"
            return f'put_text({value} == ASSET_PACK_NONE ? "" : pack.text + {name});'
        case "enum":
            names = ", ".join(f'"{member}"' for member in stored.target)
            return f"{{ static const char *names[] = {{{names}}}; put_text(names[{value}]); }}"
        case "bool":
            return f'fputs({value} ? "true" : "false", stdout);'
        case "f32" | "f64":
            return f'printf("%.17g", (double){value});'
        case "i32" | "i64":
            return f'printf("%lld", (long long){value});'
    return f'printf("%llu", (unsigned long long){value});'
