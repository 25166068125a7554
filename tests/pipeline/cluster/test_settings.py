"""`[cluster]`, TLS, and which rules are sent at all."""

import datetime
import sys

import pytest

from tests.pipeline.cluster.clusters import Cluster, places, warnings, workers, write_rules

SPY = """
import atexit, sys
from doit.__main__ import main
atexit.register(lambda: print(*sys.modules))
main()
"""
OWN_TASKS = """
import threading, time
running = threading.Semaphore(1)

def alone():
    if not running.acquire(blocking=False):
        return False
    time.sleep(0.1)
    running.release()

def task_own():
    for number in range(4):
        yield {"name": str(number), "actions": [alone]}
"""


def loaded(game):
    return game.run(sys.executable, "-c", SPY).output.splitlines()[-1].split()


def test_without_a_cluster_nothing_of_it_is_loaded(game):
    write_rules(game)
    game.settings('[cluster]\naddress = "tcp://127.0.0.1:1"\nlocal = 0')
    game.env["DOIT_ASSETS_CLUSTER_ADDRESS"] = ""
    modules = loaded(game)
    assert "doit" in modules and game.shipped()
    assert [name for name in modules if name.startswith(("dask", "distributed", "pipeline.cluster"))] == []


def test_rules_that_were_quick_stay_here_and_dask_is_not_loaded(game, shared_cluster):
    write_rules(game, count=20)
    game.doit()
    for number in range(20):
        game.asset(f"{number}.txt", "edited")
    assert "distributed" not in loaded(shared_cluster.serve(game, local=1))
    assert places(game) == {""} and set(game.shipped().values()) == {b"edited"}


def test_slow_rules_run_both_here_and_on_the_cluster(game, shared_cluster):
    write_rules(shared_cluster.serve(game, local=1), "time.sleep(1.5)", count=4)
    assert warnings(game.doit()) == [] and places(game) == {"", "alpha"}


def test_the_users_own_tasks_keep_to_their_number(sent):
    write_rules(sent, count=4)
    sent.write("dodo.py", (sent.root / "dodo.py").read_text() + OWN_TASKS)
    sent.doit("-n", "1", "assets", "own")
    assert set(workers(sent).values()) == {"alpha"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            'address = "tcp://build.invalid:8786"',
            "assets.toml:2: error: [cluster] address: tcp:// would send",
        ),
        ('address = "tcp://127.0.0.1.invalid:8786"', "unencrypted"),
        ('address = "build.invalid:8786"', 'Write it as "tls://HOST:PORT"'),
        ("local = -1", "assets.toml:2: error: [cluster] local"),
    ],
)
def test_a_wrong_table_is_refused(game, table, message):
    game.settings(f"[cluster]\n{table}")
    assert message in game.doit(fails=True).output


def test_insecure_allows_plain_tcp_and_the_variable_is_checked_too(game):
    game.env["DOIT_ASSETS_CLUSTER_ADDRESS"] = "tcp://build.invalid"  # with no rule, nothing connects
    assert "DOIT_ASSETS_CLUSTER_ADDRESS: tcp:// would send" in game.doit(fails=True).output
    game.settings("[cluster]\ninsecure = true")
    assert warnings(game.doit()) == []


def write_certificate(path):
    """One that signs itself, with its key in the same file."""
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name, now = x509.Name.from_rfc4514_string(f"CN={path.stem}"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return str(path)


def test_tls_admits_only_a_client_with_a_certificate(game, tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    ours, strangers = write_certificate(folder / "studio.pem"), write_certificate(folder / "stranger.pem")
    write_rules(game)
    cluster = Cluster(tmp_path_factory, ["--protocol", "tls", "--tls-ca-file", ours, "--tls-cert", ours])
    try:
        cluster.add("safe").serve(game)
        game.settings("[cluster]\ntimeout = 5")
        tls = "DASK_DISTRIBUTED__COMM__TLS__"
        for variables in ({}, {f"{tls}CA_FILE": ours}, {f"{tls}CLIENT__CERT": strangers}):
            game.env |= variables
            result = game.doit("-a")
            [warning] = warnings(result)
            assert "cannot be reached" in warning and "certificate" in result.output and places(game) == {""}
        game.env[f"{tls}CLIENT__CERT"] = ours
        assert warnings(game.doit("-a")) == [] and places(game) == {"safe"}
    finally:
        cluster.end()
