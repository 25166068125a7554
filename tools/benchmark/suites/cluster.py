"""A Dask cluster on loopback. Scaling is shown with rules that wait, since a few cores stand for many."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy
import psutil
from PIL import Image

from pipeline.system.cores import cores
from tools.benchmark.harness import Timing, make_cold, project, report, timed
from tools.local_cluster import LocalCluster

GENERATOR = """
import shutil, time
from pipeline import Rule

def rules(project):
    for path in project.glob("*.in"):
        yield Rule([path], [project.built / (path.stem + ".out")])

def generate(rule):
    time.sleep(SECONDS)
    shutil.copyfile(rule.inputs[0], rule.outputs[0])
"""
NO_CACHE = "[cache]\nenabled = false\n"


def run(folder: Path) -> None:
    with _cluster(folder / "wide", workers=4, threads=16) as cluster:
        scaling(folder / "scaling", cluster)
    with _cluster(folder / "narrow", workers=1, threads=cores()) as cluster:
        bc7(folder / "bc7", cluster)
        tiny_rules(folder / "tiny", cluster)
        cost_of_a_rule(folder / "rules", cluster)
        cost_of_a_byte(folder / "bytes", cluster)


def scaling(root: Path, cluster: LocalCluster) -> None:
    _copying(root, count=64, seconds=2)
    # Starting 64 processes takes a real cluster no time, and these few cores seconds. Workers keep them.
    timed([*_sending(cluster), "doit"], root, repeat=1)
    _write_inputs(root, 256)
    ours = timed([*_sending(cluster), "doit"], root, lambda: make_cold(root), repeat=1)
    note = f"({256 * 2 / 64 / ours.seconds:.0%} of the ideal; target: 85%)"
    report("256 rules that wait 2 s, on 64 slots", ours, note=note)


def bc7(root: Path, cluster: LocalCluster) -> None:
    source = project(root, f'{NO_CACHE}[[textures]]\nfiles = ["*.png"]\nformat = "bc7"\n')
    noise = numpy.random.default_rng(0)

    def paint() -> None:
        """Pictures that no worker has."""
        make_cold(root)
        for number in range(12):
            coarse = Image.fromarray(noise.integers(0, 256, (128, 128, 3), numpy.uint8))
            picture = coarse.resize((1024, 1024), Image.Resampling.BICUBIC)
            picture.save(source / f"{number}.png", compress_level=1)

    here, ours = (timed([*prefix, "doit"], root, paint) for prefix in ([], _sending(cluster)))
    report("12 BC7 textures, all sent", ours, {"without a cluster": here}, "(target: 0.87x)")


def tiny_rules(root: Path, cluster: LocalCluster) -> None:
    _copying(root, count=2000)
    here = timed(["doit"], root, lambda: make_cold(root))
    ours = timed([*_sending(cluster, local=""), "doit"], root, lambda: make_cold(root))
    report("2,000 tiny rules with a cluster set", ours, {"without a cluster": here}, "(target: 1x)")


def cost_of_a_rule(root: Path, cluster: LocalCluster) -> None:
    _copying(root, count=1)
    start = timed([*_sending(cluster), "doit"], root, repeat=1)
    _write_inputs(root, 300)
    ours, scheduler = _with_schedulers_cpu(root, cluster)
    note = (
        f"(cpu a rule: {(ours.cpu - start.cpu) / 0.3:.1f} ms here, {scheduler / 0.3:.1f} ms in the scheduler)"
    )
    report("300 tiny rules, all sent", ours, note=note)


def cost_of_a_byte(root: Path, cluster: LocalCluster) -> None:
    _copying(root, count=4, size=50 * 10**6)
    ours, scheduler = _with_schedulers_cpu(root, cluster)
    report("200 MB there and 200 MB back", ours, note=f"(the scheduler's cpu: {scheduler / 0.4:.1f} s a GB)")
    before = cluster.log("worker-0").count("'give'")
    again = timed([*_sending(cluster), "doit"], root, lambda: make_cold(root), repeat=1)
    pieces = cluster.log("worker-0").count("'give'") - before
    report("the same once more", again, note=f"({pieces} pieces of input sent, after {before}; target: 0)")


def _with_schedulers_cpu(root: Path, cluster: LocalCluster) -> tuple[Timing, float]:
    scheduler = psutil.Process(cluster.processes["scheduler"].pid)
    before = sum(scheduler.cpu_times()[:2])
    return timed([*_sending(cluster), "doit"], root, repeat=1), sum(scheduler.cpu_times()[:2]) - before


def _copying(root: Path, count: int, seconds: float = 0, size: int = 100) -> None:
    project(root, NO_CACHE)
    (root / "generators").mkdir()
    (root / "generators/copy_generator.py").write_text(GENERATOR.replace("SECONDS", str(seconds)), "utf-8")
    _write_inputs(root, count, size)


def _write_inputs(root: Path, count: int, size: int = 100) -> None:
    """Such as no worker has."""
    for number in range(count):
        (root / f"assets/source/{number}.in").write_bytes(os.urandom(size))


def _sending(cluster: LocalCluster, local: str = "0") -> list[str]:
    return ["env", f"DOIT_ASSETS_CLUSTER_ADDRESS={cluster.address}", f"DOIT_ASSETS_CLUSTER_LOCAL={local}"]


@contextmanager
def _cluster(folder: Path, workers: int, threads: int) -> Iterator[LocalCluster]:
    cluster = LocalCluster(folder)
    try:
        cluster.add_workers(threads, **{f"worker-{number}": {} for number in range(workers)})
        yield cluster
    finally:
        cluster.end()
