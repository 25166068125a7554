"""A team's store, wherever fsspec reaches: `traces-2/KEY` and `blobs-2/HASH`.

Blobs are written before their trace. Of two writers' traces for one key one may be lost, at a cost in time.
"""

import contextlib
import errno
import os
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent import futures
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

from pipeline.errors import how_to_install
from pipeline.files.names import RECORDS
from pipeline.files.tree import digest
from pipeline.settings.cache import CacheSettings
from pipeline.store.entries import Blob, Missing

T = TypeVar("T")

LARGEST_REQUEST = 8 << 20
# A transfer has the timeout, and a further second for each so many bytes.
SLOWEST_LINK = 100_000
# After a timeout, builds leave the server alone for so many seconds, or each edit would wait for it again.
SILENCE = 60
# A build that has missed so often will go on missing, and one listing is cheaper than asking each time.
MISSES_BEFORE_LISTING = 32
# We check all that we read. Some servers send a whole file's checksum with a range, or refuse ours.
S3_CONFIG = {
    "request_checksum_calculation": "when_required",
    "response_checksum_validation": "when_required",
    "retries": {"max_attempts": 1},
}


class Unusable(Exception):
    """Its text is ours. A library's may hold a URL, a key or a signature, so that is never shown."""


class SharedStore:
    def __init__(self, settings: CacheSettings, root: str) -> None:
        self.label = f"the shared cache {without_secrets(settings.shared)}"
        self._settings = settings
        self._closed: futures.Future[Any] = futures.Future()
        self._lock = threading.Lock()
        self._files: Any = None
        self._root = ""
        self._failure: Unusable | None = None
        self._misses: Counter[str] = Counter()
        self._listings: dict[str, set[str] | None] = {}
        self._silence = Path(root, RECORDS, "silent-cache")
        self._identity = digest(repr(settings).encode())

    def heed_recent_silence(self) -> None:
        with contextlib.suppress(OSError):
            is_recent = 0 <= time.time() - self._silence.stat().st_mtime < SILENCE
            if is_recent and self._silence.read_bytes() == self._identity.encode():
                self._failure = Unusable("it did not answer less than a minute ago")

    def traces(self, key: str, to_add_one: bool = False) -> bytes:
        code, _, rule = key.partition("/")
        listing = self._listings.get(code)
        if listing is not None and rule not in listing and not to_add_one:
            return b""
        self._connect()
        text = self._read(f"traces-2/{key}", 0, LARGEST_REQUEST)
        self._misses[code] += not (text or to_add_one)
        if self._misses[code] >= MISSES_BEFORE_LISTING and code not in self._listings:
            self._listings[code] = None  # so that other threads do not list it too
            self._listings[code] = self._rules_of(code)
        return text or b""

    def blob(self, content: str, size: int) -> Iterator[bytes]:
        for start in range(0, size, LARGEST_REQUEST):
            wanted = min(size - start, LARGEST_REQUEST)
            chunk = self._read(f"blobs-2/{content}", start, wanted, expected=wanted)
            if chunk is None:  # as after a bucket's expiry rule
                raise Missing
            yield chunk

    def put(self, key: str, traces: bytes, blobs: list[Blob]) -> None:
        files = [(f"blobs-2/{blob.content}", blob.chunks()) for blob in blobs]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, chunks in [*files, (f"traces-2/{key}", iter([traces]))]:
                with open(path := f"{folder}/upload", "wb") as file:
                    file.writelines(chunks)
                self._ask(self._upload, path, f"{self._root}/{name}", size=os.path.getsize(path))

    def discard(self, name: str) -> None:
        """A writer replaces what is damaged when it has built it again."""

    def usage(self) -> tuple[int, int]:
        """How many blobs there are, and their bytes."""
        self._connect()
        self._read("traces-2/none", 0, 1)  # a listing may hide that the bucket is missing
        found = self._ask(self._files.find, f"{self._root}/blobs-2", detail=True, size=60 * SLOWEST_LINK)
        return len(found), sum(details["size"] or 0 for details in found.values())

    def close(self) -> None:
        """Stop waiting for answers."""
        self._closed.set_result(None)

    @property
    def _is_on_the_web(self) -> bool:
        return "http" in self._files.protocol

    def _rules_of(self, code: str) -> set[str] | None:
        def rules() -> set[str]:
            try:
                paths = self._files.ls(f"{self._root}/traces-2/{code}", detail=False)
            except FileNotFoundError:
                return set()
            return {path.rpartition("/")[2] for path in paths}

        if self._is_on_the_web:  # a web server seldom lists its folders
            return None
        try:
            return _in_background(rules).result(self._settings.timeout)
        except Exception:  # asking for each still works
            return None

    def _read(self, name: str, start: int, most: int, expected: int = 0) -> bytes | None:
        def read() -> bytes | None:
            try:
                return bytes(self._files.cat_file(f"{self._root}/{name}", start=start, end=start + most))
            except FileNotFoundError as error:
                if "bucket does not exist" in str(error):
                    raise Unusable("its bucket does not exist") from None
                return None
            except OSError as error:
                if "InvalidRange" in repr(error.__cause__):  # S3's answer for a file that ends before `start`
                    return b""
                raise
            except Exception as error:
                # A bucket behind a web server says this of a missing file to those who may not list it.
                if self._is_on_the_web and getattr(error, "status", 0) == HTTPStatus.FORBIDDEN:
                    return None
                raise

        return self._ask(read, size=expected)

    def _upload(self, local: str, path: str) -> None:
        if self._files.async_impl:  # an object store: it has no folders, and shows only whole uploads
            self._files.put_file(local, path)
            return
        partial = f"{path}.{os.urandom(8).hex()}"
        self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
        self._files.put_file(local, partial)
        self._files.mv(partial, path)

    def _connect(self) -> None:
        with self._lock:
            if self._failure:
                raise self._failure
            try:
                if self._files is None:
                    _import_driver(self._settings.shared)  # which may be slow, and is no wait for the server
                    self._files, self._root = self._ask(self._open_root)
            except Unusable as failure:
                self._failure = failure
                raise

    def _open_root(self) -> tuple[Any, str]:
        import fsspec

        url, options = self._settings.shared, self._settings.storage_options
        if url.startswith(("s3://", "s3a://")):
            options = options | {"config_kwargs": S3_CONFIG | options.get("config_kwargs", {})}
        files, root = fsspec.core.url_to_fs(url, **options)
        files.invalidate_cache()  # under `watch`, fsspec remembers an earlier build's listings
        if not (files.async_impl or self._settings.write or files.isdir(root)):
            raise Unusable("there is no such folder")
        return files, root.rstrip("/")

    def _ask(self, function: Callable[..., T], *arguments: object, size: int = 0, **named: object) -> T:
        """Not every driver has a timeout, and a folder on a lost network has none."""
        seconds = self._settings.timeout + size / SLOWEST_LINK
        answer = _in_background(lambda: function(*arguments, **named))
        futures.wait([answer, self._closed], seconds, futures.FIRST_COMPLETED)
        if self._closed.done():
            raise Unusable("the build was interrupted")
        if not answer.done():
            with contextlib.suppress(OSError):
                self._silence.write_text(self._identity)
            raise Unusable(f"it did not answer within {seconds:.3g} s")
        try:
            return answer.result()
        except Unusable:
            raise
        except Exception as error:
            code = errno.EACCES if isinstance(error, PermissionError) else getattr(error, "errno", 0)
            raise Unusable(os.strerror(code) if code in errno.errorcode else type(error).__name__) from None


def _in_background(function: Callable[[], T]) -> futures.Future[T]:
    """An executor's thread that waits on a dead server would keep the process from ending."""
    answer: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            answer.set_result(function())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return answer


def _import_driver(url: str) -> None:
    protocol = re.split("::|://", url)[0] if "://" in url else "file"
    try:
        import fsspec

        fsspec.get_filesystem_class(protocol)
    except ValueError:
        raise Unusable("fsspec knows no such protocol") from None
    except ImportError:
        if protocol in ("file", "s3") or "fsspec" not in sys.modules:
            raise Unusable(f"a library is missing. {how_to_install('cache')}") from None
        raise Unusable(f"fsspec's driver for {protocol} is not installed") from None


def without_secrets(url: str) -> str:
    """A URL may have a password before its host and a token after its path, each with any character in it."""
    scheme, is_url, rest = url.partition("://")
    return f"{scheme}://..." if is_url and re.search("[@?#;:]", rest) else url
