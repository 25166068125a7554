import pytest

from tests.generators_of_a_game import SPLIT, add_kinds

PAGES = """
    [[split]]
    files = ["book.txt"]
    intermediate = true

    [[convert]]
    files = ["built:*.page"]
    to = ".tex"
    tag = "+"

    [[join]]
    files = ["built:**/*.tex"]
"""


@pytest.fixture(autouse=True)
def kinds(game):
    add_kinds(game)


def test_tables_chain_in_any_order_and_never_see_their_own_work(game):
    game.asset("a.txt", "a")
    game.asset("loose.dat", "loose")
    game.settings("""
        [[join]]
        files = ["built:**"]
        [[convert]]
        files = ["built:*.one"]
        to = ".two"
        tag = "2"
        [[convert]]
        files = ["*.txt"]
        to = ".one"
        tag = "1"
    """)
    game.write("assets/built/stray.one", "on disk, but made by no rule")
    game.doit()
    assert game.shipped() == {
        "a.one": b"1a",
        "a.two": b"21a",
        "loose.dat": b"loose",
        "all.list": b"a.one=1a\na.two=21a\nloose.dat=loose",
    }
    assert game.doit().built == []


def test_an_intermediate_output_feeds_a_shipped_one_of_the_same_key(game):
    game.asset("a.txt", "a")
    game.settings("""
        [[convert]]
        files = ["a.txt"]
        tag = "1"
        intermediate = true
        [[convert]]
        files = ["built:a.out"]
        tag = "2"
    """)
    game.doit()
    assert game.shipped() == {"a.out": b"21a"}


@pytest.mark.parametrize("arguments", [[], ["-n", "1"], ["-a"], ["assets"], ["-r", "zero"]])
def test_outputs_known_only_after_the_run_chain_within_one_build(game, arguments):
    game.settings(PAGES)
    game.asset("book.txt", "x y")
    built = game.doit(*arguments).built
    assert game.shipped() == {
        "book-0.tex": b"+x",
        "book-1.tex": b"+y",
        "all.list": b"book-0.tex=+x\nbook-1.tex=+y",
    }
    assert len(built) == len(set(built))


def test_pages_come_and_go_and_wake_only_what_they_change(game):
    game.settings(PAGES)
    game.asset("book.txt", "x y")
    game.doit()
    game.asset("book.txt", "x y z")
    assert game.doit().built == ["convert book-2.tex", "join all.list", "split book-*.page"]
    game.asset("book.txt", "x")
    assert game.doit().built == ["join all.list", "split book-*.page"]
    assert game.shipped() == {"book-0.tex": b"+x", "all.list": b"book-0.tex=+x"}
    assert "3 up to date" in game.doit().output
    game.doit("clean")
    assert not game.built.exists()


def test_a_plain_name_that_a_pattern_never_writes_is_an_error(game):
    game.settings('[[split]]\nfiles = ["book.txt"]\n[[convert]]\nfiles = ["built:book-1.page"]')
    game.asset("book.txt", "x y")
    game.doit()
    game.asset("book.txt", "x")
    assert "assets.toml:4: error: 'built:book-1.page' matches no file" in game.doit(fails=True).output


def test_a_page_that_clashes_with_a_mirrored_file_fails_its_rule(game):
    game.settings('[[split]]\nfiles = ["book.txt"]')
    game.asset("book.txt", "x y")
    game.doit()
    game.asset("book-1.page", "mine")
    assert "two rules write this output" in game.doit(fails=True).output
    game.asset("book.txt", "x")
    game.doit()
    assert game.shipped() == {"book-0.page": b"x", "book-1.page": b"mine"}


def test_two_tables_that_take_each_others_outputs_are_refused(game):
    game.asset("a.dat", "a")
    game.settings('[[join]]\nfiles = ["built:**"]\n[[join]]\nname = "b.list"\nfiles = ["built:**"]')
    assert "cycle" in game.doit(fails=True).output
    assert not game.built.exists()


def test_one_task_builds_what_it_needs_and_no_more(game):
    game.settings(PAGES)
    game.asset("book.txt", "x")
    game.asset("a.dat", "a")
    assert game.doit("assets:mirror:.").built == ["mirror a.dat"]
    assert game.doit("assets/built/book-0.tex").built == ["convert book-0.tex", "split book-*.page"]


def test_a_page_may_not_take_the_place_of_a_folder(game):
    game.settings('[[split]]\nfiles = ["book.txt"]')
    game.asset("book.txt", "x")
    game.asset("book-0.page/inside", "mine")
    assert "both file and folder" in game.doit(fails=True).output
    assert game.shipped() == {"book-0.page/inside": b"mine"}


def test_a_page_that_broke_the_plan_stops_doing_so_once_it_is_no_longer_made(game):
    game.settings('[[split]]\nfiles = ["book.txt"]\n[[convert]]\nfiles = ["built:*.page"]')
    game.asset("book.txt", "x y")
    game.asset("book-1.out", "in the way")
    for _ in range(2):
        assert "two rules write this output" in game.doit(fails=True).output
        assert "book-1.page" in game.shipped()
    game.asset("book.txt", "x")
    game.doit()
    assert game.shipped() == {"book-0.out": b"x", "book-0.page": b"x", "book-1.out": b"in the way"}


def test_a_lost_forecast_does_not_remove_what_is_made_from_the_pages(game):
    game.settings(PAGES)
    game.asset("book.txt", "x y")
    game.doit()
    before = (game.built / "book-1.tex").stat().st_mtime_ns
    game.settings(PAGES.replace("true", "false"))
    assert "removed book-1.tex" not in game.doit().output
    assert (game.built / "book-1.tex").stat().st_mtime_ns == before


def test_an_orphan_makes_way_for_the_folder_of_new_pages(game):
    game.write("generators/split_generator.py", SPLIT.replace('f"{path.stem}-*', 'f"pages/{path.stem}-*'))
    game.asset("pages", "a file")
    game.doit()
    (game.source / "pages").unlink()
    game.asset("book.txt", "x")
    game.settings('[[split]]\nfiles = ["book.txt"]\n[[convert]]\nfiles = ["built:**/*.page"]')
    assert "trash" not in game.doit().output
    assert list(game.shipped()) == ["pages/book-0.out", "pages/book-0.page"]
