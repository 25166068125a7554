"""The source that is a static web server."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import urllib3

from .errors import REOPEN, FetchError, PackError
from .layout import META_SUFFIX
from .metadata import Metadata, MoreNeeded, read_metadata
from .sources import MISMATCH, Source, Stream

ABSENT = (403, 404)  # S3 answers 403 for a file that it lacks
BUSY = (408, 429, 500, 502, 503, 504)
FIRST_RANGE = 1 << 20  # of a single file, whose header says how much of it is metadata
CONTENT_RANGE = re.compile(r"bytes (\d{1,19})-(\d{1,19})/(\d{1,19}|\*)")


class Web(Source):
    remote = True
    attempts = 3

    def __init__(self, timeout: float) -> None:
        super().__init__()
        self.query = ""
        self.compressed = False  # the server stores the blobs' file compressed
        self.ranges_misfit = False  # an answer to a range did not fit the file that the metadata describes
        # Only redirects are left to urllib3: a body that breaks off needs our own retries anyway.
        redirects = urllib3.Retry(connect=0, read=0, other=0, redirect=5, respect_retry_after_header=False)
        self.pool = urllib3.PoolManager(timeout=timeout, retries=redirects)

    def open(self, path: str) -> Metadata:
        try:
            url = urlsplit(path)
        except ValueError as error:
            raise PackError(f"this is not a valid URL ({error})", path.partition("?")[0]) from None
        self.query = url.query and f"?{url.query}"  # sent, but kept out of errors: it may be a token
        return super().open(url._replace(query="", fragment="").geturl())

    def read_metadata(self, path: str) -> Metadata | None:
        """A single file is asked for a range, or the server would send blobs until we had hung up."""
        failures, size = 0, None if path.endswith(META_SUFFIX) else FIRST_RANGE
        while True:
            extent = {"Range": f"bytes=0-{size - 1}"} if size else {"Accept-Encoding": "gzip"}
            try:
                with self.get(path, {"Cache-Control": "no-cache"} | extent) as response:
                    if response.status in ABSENT:
                        return None
                    available = size if size and response.status == 206 else math.inf
                    _expect(response, path, 200 if available == math.inf else 206)
                    return read_metadata(Stream(self, response.read, 0, 0).read_up_to, path, available)
            except FetchError as error:
                failures += 1
                size = error.size if isinstance(error, MoreNeeded) else size
                self.pause(failures, error)

    @contextmanager
    def read_range(self, start: int, end: int, again: bool) -> Iterator[Stream]:
        """A server that stores the file compressed counts ranges in those bytes, so it must send it whole."""
        fresh = {"Cache-Control": "no-cache"} if again else {}
        if self.compressed or (again and self.ranges_misfit):
            with self.get(self.blobs_path, fresh | {"Accept-Encoding": "gzip"}) as response:
                self.compressed = response.status == 200 and bool(_encoding(response))
                if self.compressed:
                    stream = Stream(self, response.read, 0, math.inf)
                    stream.skip_to(self.base)
                    if stream.read(len(self.mark)) != self.mark:
                        raise FetchError(MISMATCH, self.blobs_path, remedy=REOPEN)
                    yield stream
                    return
                if response.status == 416:
                    raise FetchError(MISMATCH, self.blobs_path, remedy=REOPEN)
            self.ranges_misfit = False  # so the pack was replaced, or a cache is stale
        with self.get(self.blobs_path, fresh | {"Range": f"bytes={start}-{end - 1}"}) as response:
            if response.status == 200:  # the server ignores Range
                yield Stream(self, response.read, 0, math.inf)
                return
            given = CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
            resized = given and (given[3] not in ("*", str(self.size)) or _encoding(response))
            if response.status == 416 or resized:
                self.ranges_misfit = True
                raise FetchError(MISMATCH, self.blobs_path, remedy=REOPEN)
            _expect(response, self.blobs_path, 206)
            if not given or int(given[1]) > start:
                raise PackError("the server sent another range than the one asked for", self.blobs_path)
            yield Stream(self, response.read, int(given[1]), int(given[2]) + 1)

    @contextmanager
    def get(self, url: str, headers: dict[str, str]) -> Iterator[urllib3.BaseHTTPResponse]:
        self.requests += 1
        try:
            # A response that is read to its end keeps its connection for the next; closing ends any other.
            with self.pool.request(
                "GET", url + self.query, headers=headers, preload_content=False
            ) as response:
                if (encoding := _encoding(response)) and encoding not in response.CONTENT_DECODERS:
                    remedy = "Serve the pack as it is, or compressed with gzip."
                    raise PackError(f"the server compresses the file with {encoding!r}", url, remedy=remedy)
                yield response
        except urllib3.exceptions.HTTPError as error:
            reason = type(getattr(error, "reason", None) or error).__name__
            remedy = "Check the address, the network and the server."
            raise FetchError(f"the connection failed ({reason})", url, remedy=remedy) from error

    def close(self) -> None:
        self.pool.clear()


def _encoding(response: urllib3.BaseHTTPResponse) -> str:
    return response.headers.get("Content-Encoding", "").lower().removeprefix("identity")


def _expect(response: urllib3.BaseHTTPResponse, url: str, status: int) -> None:
    if response.status != status:
        error = FetchError if response.status in BUSY else PackError
        raise error(f"the server answered {response.status}", url, remedy="Check that the file is deployed.")
