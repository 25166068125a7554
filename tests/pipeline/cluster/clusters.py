"""Clusters that cannot see the games, and games that use them."""

import json
import textwrap

import pytest

from tools.local_cluster import LocalCluster

# Every Python process of a worker loads this. To them, nothing in a test's own folder exists.
HIDING = """
import errno, os, sys

def check(path):
    if isinstance(path, (str, os.PathLike)) and os.path.abspath(path).startswith({hidden!r}):
        raise FileNotFoundError(errno.ENOENT, "hidden from workers", path)

def stat(path, *arguments, real=os.stat, **keywords):
    check(path)
    return real(path, *arguments, **keywords)

for support in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
    support.add(stat)
os.stat = stat
sys.addaudithook(lambda event, details: event in ("open", "os.listdir", "os.scandir") and check(details[0]))
"""
# One rule for each .txt file. `BODY` makes `text` from the input's.
GENERATOR = """
import os, pathlib, subprocess, sys, time
from pipeline import AssetError, Rule

AWAY = "DOIT_ASSETS_SANDBOX" in os.environ

def rules(project):
    for path in project.glob("*.txt"):
        yield Rule([path], [project.built / f"{path.stem}.out"], hermetic=HERMETIC)

def generate(rule):
    text = rule.inputs[0].read_text()
BODY
    rule.outputs[0].write_text(text)
"""


class Cluster(LocalCluster):
    def __init__(self, factory, options=()):
        pytest.importorskip("distributed")
        super().__init__(factory.mktemp("cluster"), options)
        self._hiding = HIDING.format(hidden=str(factory.getbasetemp() / "test_"))

    def add(self, *names, threads=2, files=(), **variables):
        """`files` are put on the workers' module search path."""
        site = self.folder / f"{names[0]}-site"
        for name, text in {"sitecustomize.py": self._hiding, **dict(files)}.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(textwrap.dedent(text), "utf-8")
        self.add_workers(threads, **{name: {"PYTHONPATH": str(site), **variables} for name in names})
        return self

    def serve(self, game, local=0):
        game.env |= {"DOIT_ASSETS_CLUSTER_ADDRESS": self.address, "DOIT_ASSETS_CLUSTER_LOCAL": str(local)}
        return game

    def blobs(self, name):
        return [path for path in (self.folder / name).rglob("blobs/*") if "doit-assets" in path.parts]


def write_rules(game, body="", count=1, hermetic=False, name="own"):
    body = textwrap.indent(textwrap.dedent(body), "    ")
    game.write(
        f"generators/{name}_generator.py", GENERATOR.replace("BODY", body).replace("HERMETIC", str(hermetic))
    )
    for number in range(count):
        game.asset(f"{number}.txt", f"text {number}")


def workers(game, *options):
    """Where each rule last ran, by its name; "" is this machine."""
    report = json.loads(game.command("report", "--json", *options).output)
    return {rule["name"].removeprefix("assets:"): rule["worker"] for rule in report["rules"]}


def places(game):
    return set(workers(game).values())


def warnings(result):
    return [line for line in result.output.splitlines() if ": warning: " in line]
