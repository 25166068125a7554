"""Serves the built folder, its changed keys as server-sent events, and the scene viewer."""

import ipaddress
import json
import mimetypes
import os
import socket
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlsplit

from werkzeug.exceptions import Forbidden, HTTPException, MethodNotAllowed, NotFound
from werkzeug.security import safe_join
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response
from werkzeug.wsgi import wrap_file

from pipeline.errors import AssetError
from pipeline.files.names import as_key
from pipeline.system.files import WINDOWS, identity
from pipeline.watch import viewer
from pipeline.watch.feed import Feed

EVENTS = "/.events"
METHODS = ["GET", "HEAD", "OPTIONS"]
# Writing to a listener is the only way to learn that it has gone.
HEARTBEAT_SECONDS = 15
CHUNK, MAX_IN_MEMORY = 1 << 18, 1 << 24

# Python's own table and not the system's, where on Windows `.js` can be plain text.
TYPES = mimetypes.MimeTypes().types_map[True] | {
    **{
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".xml": "application/xml",
        ".gz": "application/gzip",
    },
    **{".webp": "image/webp", ".ktx2": "image/ktx2", ".dds": "image/vnd.ms-dds"},
    **{".ogg": "audio/ogg", ".opus": "audio/ogg", ".wav": "audio/wav", ".flac": "audio/flac"},
    **{".ttf": "font/ttf", ".otf": "font/otf", ".woff": "font/woff", ".woff2": "font/woff2"},
    **{".glb": "model/gltf-binary", ".gltf": "model/gltf+json", ".obj": "model/obj"},
    **dict.fromkeys([".fnt", ".atlas", ".glsl", ".essl", ".hlsl", ".wgsl", ".vert", ".frag"], "text/plain"),
}


class SilentHandler(WSGIRequestHandler):
    """The terminal is for the builds."""

    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: Any) -> None: ...


class Server:
    def __init__(self, feed: Feed, host: str, port: int) -> None:
        self._feed = feed
        self._host = host.lower()
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family, backlog=128)
        except (OSError, OverflowError) as error:
            message = f"cannot serve on {host}, port {port}: {getattr(error, 'strerror', error)}"
            raise AssetError(message, remedy="Choose another; `--serve 0` takes any free port.") from None
        with listener:
            address, port = listener.getsockname()[:2]
            self._server = make_server(
                address,
                port,
                Request.application(self._answer),
                True,
                request_handler=SilentHandler,
                fd=listener.fileno(),
            )
        self.port = port
        self._is_private = _is_loopback(address)
        self.url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request: Request) -> Response:
        host = _host_in("//" + request.headers.get("Host", ""))
        # A site can point a name of its own at this machine, and so become the same origin.
        if not self._is_our_name(host):
            raise Forbidden("This server does not go by that name.")
        page = _host_in(request.origin or request.referrer or "")
        friendly = page == host or _is_loopback(page)
        embedded = request.headers.get("Sec-Fetch-Mode") != "navigate"
        if request.headers.get("Sec-Fetch-Site") == "cross-site" and embedded and not friendly:
            raise Forbidden("Pages from other machines cannot load these files.")
        response: Any
        try:
            response = self._route(request)
        except HTTPException as error:
            response = error.get_response()
        # Browsers may keep a file, but must ask before each use whether it is still the same.
        response.headers.update(
            {"Cache-Control": "no-cache", "Vary": "Origin", "X-Content-Type-Options": "nosniff"}
        )
        if request.origin and friendly:
            response.access_control_allow_origin = request.origin
            response.access_control_allow_headers = response.access_control_expose_headers = ["*"]
        return response  # type: ignore[no-any-return]

    def _is_our_name(self, host: str) -> bool:
        if _is_loopback(host) or host == self._host:
            return True
        machine = socket.gethostname().lower()
        return not self._is_private and (_address(host) is not None or host in (machine, f"{machine}.local"))

    def _route(self, request: Request) -> Response:
        if request.method not in METHODS:
            raise MethodNotAllowed(METHODS)
        if request.method == "OPTIONS":
            return Response(status=204, headers={"Allow": ", ".join(METHODS)})
        if request.path == EVENTS:
            return Response(self._events(request.headers.get("Last-Event-ID")), mimetype="text/event-stream")
        if request.path == viewer.STATUS:
            status = viewer.status(self._feed, _is_loopback(request.remote_addr or ""))
            return Response(json.dumps(status), mimetype="application/json")
        if own := viewer.file_at(request.path):
            return Response(own.read_bytes(), mimetype=TYPES[own.suffix])
        try:
            return self._file(request)
        except (OSError, ValueError):  # ValueError: a NUL in the path
            raise NotFound from None

    def _events(self, last_id: str | None) -> Iterator[str]:
        for batch, keys in self._feed.listen(last_id, HEARTBEAT_SECONDS):
            data = f"data: {json.dumps(keys, ensure_ascii=False)}\n" if keys else ""
            yield f"id: {batch}\n{data}\n"

    def _file(self, request: Request) -> Response:
        folders = self._feed.folders
        folder = folders.absolute(folders.built)
        key = as_key(request.path[1:]) + ("index.html" if request.path.endswith("/") else "")
        path = safe_join(folder, key)
        if not path or "/." in f"/{key}" or not folders.holds(folder, path):
            raise NotFound
        real = Path(path).resolve().relative_to(Path(folder).resolve())
        if any(part.startswith(".") for part in real.parts):  # Windows also knows `.git` as GIT~1
            raise NotFound
        if os.path.isdir(path) and not request.path.endswith("/"):
            return redirect(quote(f"/{key}/"))
        if request.path == "/" and not os.path.isfile(path):
            return redirect(f"{viewer.VIEWER}?{request.query_string.decode()}".removesuffix("?"))
        if not os.path.isfile(path):
            raise NotFound
        # The headers describe the file that is open, since a build may replace it at any moment.
        file = open(path, "rb")  # noqa: SIM115 - the response closes it
        status = os.fstat(file.fileno())
        kind = TYPES.get(os.path.splitext(key)[1].lower(), "application/octet-stream")
        response = Response(wrap_file(request.environ, file, CHUNK), mimetype=kind, direct_passthrough=True)
        response.content_length = status.st_size
        response.set_etag("-".join(f"{number:x}" for number in identity(status)))
        if int(status.st_mtime) < int(time.time()):  # or else another save could get the same date
            response.last_modified = datetime.fromtimestamp(status.st_mtime, UTC)
        wanted = request.range
        if not wanted or len(wanted.ranges) > 1 or wanted.ranges[0][0] < -status.st_size:
            request.environ.pop("HTTP_RANGE", None)  # the whole file answers these, where werkzeug refuses
        try:
            response.make_conditional(request, accept_ranges=True, complete_length=status.st_size)
        except HTTPException:
            file.close()
            raise
        if WINDOWS:  # where a slow client would keep a build from replacing the file
            with file:
                response.response = wrap_file(
                    request.environ, _copy(response.get_app_iter(request.environ)), CHUNK
                )
        return response


def _copy(chunks: Iterable[bytes]) -> IO[bytes]:
    copy = tempfile.SpooledTemporaryFile(MAX_IN_MEMORY)  # noqa: SIM115 - the response closes it
    for chunk in chunks:
        copy.write(chunk)
    copy.seek(0)
    return copy


def _host_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")
