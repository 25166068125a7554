"""Compiling and running C against a game's generated folder."""

from tests.game import WINDOWS, need

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
if WINDOWS:
    STRICT.append("-D__USE_MINGW_ANSI_STDIO")  # or an old MinGW's printf knows no %zu
C = ["gcc -std=c99", "clang-19 -std=c99", "tcc"]
CPP = ["g++ -std=c++11 -xc++", "clang-19 -std=c++20 -xc++"]


def output_of(game, program, compiler="gcc -std=c99", sources=()):
    """What a program prints, built with every warning as an error."""
    need(compiler.split()[0])
    main = game.write("main.c", program)
    game.run(*compiler.split(), *STRICT, "-I", game.generated, main, *sources, "-o", "main")
    return game.run(game.root / "main").output


def check_as_msvc(game, language, sources):
    """Compile with Microsoft's keywords, rules and /W4, as Clang knows them. `language` is /TC or /TP."""
    need("clang-19")
    game.write("sdk/string.h", "int strcmp(const char *, const char *);\n")
    flags = ["--driver-mode=cl", "/W4", "/WX", "/Zs", language, "/Isdk", f"/I{game.generated}"]
    game.run("clang-19", *flags, "--", *sources)
