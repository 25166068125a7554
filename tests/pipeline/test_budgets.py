"""A build over budget fails, every time, and says which files to look at."""

import pytest

from tests.generators_of_a_game import add_kinds


def test_a_build_over_budget_fails_every_time_and_names_the_largest_files(game):
    game.settings('[budgets]\n"built:**" = "1 MB"\n"built:music/*.ogg" = "78 kB"')
    for number in range(1, 13):
        game.asset(f"music/{number}.OGG", b"x" * 1000 * number)
    game.asset("film.webm", b"x" * 500_000)
    game.command("build")
    game.asset("music/1.OGG", b"x" * 1001)
    for build in (["doit-assets", "build"], ["doit-assets", "build"], ["doit"]):
        lines = game.run(*build, fails=True).output.splitlines()
        at = lines.index(
            "assets.toml:3: error: 'built:music/*.ogg' takes 78 kB, which is 1 B over its budget of 78 kB"
        )
        named = [line.split() for line in lines[at + 1 : at + 12]]
        largest = [[str(number), "kB", f"music/{number}.OGG"] for number in range(12, 2, -1)]
        assert named == [*largest, ["3", "kB", "in", "2", "more"]]
    (game.source / "music/1.OGG").unlink()
    game.command("build")
    game.settings('[budgets]\n"built:**" = "0.5 MiB"')
    assert "over its budget of 524 kB" in game.command("build", fails=True).output


def test_only_shipped_outputs_count_and_only_where_when_holds(game):
    add_kinds(game)
    game.settings("""
        [project]
        sweep = false
        [[convert]]
        files = "hidden.txt"
        intermediate = true
        [[split]]
        files = "*.book"
        [budgets]
        "built:**" = [{ size = 106 }, { size = 5, exclude = "built:*.webm", when = { platform = "web" } }]
    """)
    game.asset("hidden.txt", "x" * 1000)
    game.asset("a.book", "one two")
    game.asset("film.webm", "x" * 100)
    game.write(game.built / "mine", "x" * 1000)
    game.doit("platform=ios")
    assert "takes 6 B, which is 1 B over" in game.doit("platform=web", fails=True).output


def test_a_budget_that_matches_nothing_warns(game):
    game.settings('[budgets]\n"built:musik/**" = "1 MB"')
    game.asset("music/a.ogg", "a")
    assert "assets.toml:2: warning: 'built:musik/**' matches no file" in game.doit().output
    game.doit("strict=true", fails=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"music/**" = "1 MB"', 'Write "built:music/**".'),
        ('"built:**" = "1,5 MB"', "'1,5 MB' is not a size"),
        ('"built:**" = -1', "-1 is not a size"),
        ('"built:**" = true', "True is not a size"),
        ('"built:**" = { size = 1, when = { platform = "wbe" } }', "Did you mean 'web'?"),
    ],
)
def test_a_wrong_budget_is_refused_at_its_line(game, line, message):
    game.settings(f"[budgets]\n\n{line}")
    output = game.command("outputs", fails=True).output
    assert output.startswith("assets.toml:3: error: ") and message in output
