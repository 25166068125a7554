import threading

from pipeline.formats.textures.strips import on_all_cores
from pipeline.system import cores


def test_cores_that_come_free_meanwhile_are_used(monkeypatch):
    done, both = [], threading.Barrier(2, timeout=60)
    monkeypatch.setattr(cores, "share", lambda: 1 if len(done) < 3 else 2)

    def double(number):
        if number >= 3:
            both.wait()
        done.append(number)
        return 2 * number

    assert on_all_cores(double, range(7)) == [0, 2, 4, 6, 8, 10, 12]
