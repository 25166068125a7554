"""`doit-assets build` beside a watcher."""

import os
import signal
import stat
import sys

import pytest

from tests.game import REPOSITORY, SCRIPTS
from tests.generators_of_a_game import LEVELS, levels_that
from tests.pipeline.watch.watching import watch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux's events are complete")
GENERATOR = "generators/levels_generator.py"


@pytest.fixture(autouse=True)
def level(game):
    game.write(GENERATOR, LEVELS)
    game.asset("levels/a.txt", "a")


def build(game, *arguments, **how):
    """Builds, and says whether the watcher did: by itself, the command must load the engine to do so."""
    command = [sys.executable, "-X", "importtime", SCRIPTS / "doit-assets", "build", *arguments]
    result = game.run(*command, **how)
    result.was_asked = "pipeline.engine" not in result.output
    result.output = "".join(
        line for line in result.output.splitlines(True) if not line.startswith("import time")
    )
    return result


def test_the_answer_covers_every_change_before_the_question(game, tmp_path):
    linked = game.write(tmp_path / "elsewhere", "0")
    os.link(linked, game.source / "hard.dat")
    (game.source / "soft.dat").symlink_to(game.write(tmp_path / "target", "0"))
    with watch(game):
        for number in map(str, range(1, 6)):
            game.asset("levels/a.txt", number)
            game.asset(f"new/{number}/deep/file.dat", number)
            linked.write_text(number)
            game.write(tmp_path / "target", number)
            game.write("assets/built/stray", number)
            assert build(game).was_asked
            expected = {f"new/{each}/deep/file.dat": b"%d" % each for each in range(1, int(number) + 1)}
            assert game.shipped() == expected | dict.fromkeys(
                ["levels/a.bin", "hard.dat", "soft.dat"], number.encode()
            )
        (game.built / "levels/a.bin").unlink()
        assert build(game).built == ["levels levels/a.bin"]


def test_it_prints_and_exits_as_the_command_would(game):
    game.write(GENERATOR, levels_that("output.touch(); return source.read_text() != '!'"))
    game.settings("[mirror]\nalso = 'nothing*'")

    def outputs():
        found = []
        for text in "a!":
            game.asset("levels/a.txt", text)
            build(game, fails=text == "!")
            result = build(game, "-C", game.root, fails=text == "!", cwd=game.root.parent)
            found.append((result.code, result.output.rpartition(" in ")[0]))
        return found, result.was_asked

    alone, was_asked = outputs()
    assert not was_asked and "warning: 'nothing*' matches no file" in alone[0][1]
    with watch(game):
        assert outputs() == (alone, True)


def test_own_rules_are_called_for_each_question(game):
    code = levels_that("output.write_text(rule.params['at'])")
    game.write(GENERATOR, code.replace('".bin")]', '".bin")], params={"at": str(time.time())}'))
    with watch(game):
        before = game.shipped()
        assert build(game).was_asked and game.shipped() != before


@pytest.mark.parametrize("reader", ["rules", "generate"])
def test_a_watcher_with_another_environment_or_other_options_is_passed_by(game, reader):
    code = levels_that("output.write_text(rule.params.get('q') or os.environ['QUALITY'])")
    params = ', params={"q": os.environ["QUALITY"]}' * (reader == "rules")
    game.write(GENERATOR, code.replace('".bin")]', f'".bin")]{params}'))
    game.env["QUALITY"] = "low"
    with watch(game):
        game.env |= {"WINDOWID": "7", "MAKEFLAGS": "-j2"}
        assert build(game).was_asked
        assert not build(game, "built=other").was_asked
        game.env["QUALITY"] = "high"
        assert not build(game).was_asked and game.shipped() == {"levels/a.bin": b"high"}
        game.env["QUALITY"] = "low"
        assert build(game).was_asked and game.shipped() == {"levels/a.bin": b"low"}


@pytest.mark.parametrize("sent", ["SIGSTOP", "SIGKILL"])
def test_a_silent_or_dead_watcher_is_passed_by(game, sent):
    with watch(game, ends_well=False) as watching:
        assert stat.S_IMODE((game.root / ".doit-assets/watchers").stat().st_mode) == 0o700
        watching.process.send_signal(getattr(signal, sent))
        game.asset("levels/a.txt", "b")
        assert not build(game).was_asked and game.shipped() == {"levels/a.bin": b"B"}


def test_the_users_own_tasks_run_where_the_command_does(game):
    with watch(game):
        task = "\ndef task_greet():\n    return {'actions': [lambda: print('hello')], 'verbosity': 2}"
        game.write("dodo.py", (REPOSITORY / "dodo.py").read_text() + task)
        assert "hello" in build(game).output


def test_a_source_that_is_only_named_may_go(game):
    game.settings("[[ids]]\nname = 'art'\nfiles = '*.psd'")
    drafts = [game.asset(f"{name}.psd", "") for name in ("kept", "gone")]
    with watch(game):
        drafts[1].unlink()
        assert build(game).was_asked
        assert "gone.psd" not in (game.generated / "art.h").read_text()
