"""Web servers on loopback: nginx, and one that misbehaves on request."""

import contextlib
import gzip
import http.server
import re
import socket
import subprocess
import threading
import time
from pathlib import Path

TYPES = {".html": "text/html", ".js": "text/javascript"}
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    log_format brief '$connection $status $body_bytes_sent $uri';
    access_log access.log brief;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    types { text/javascript js; text/html html; }
    default_type application/octet-stream;
    server {
        listen 127.0.0.1:PORT;
        root www;
        location /gzip/ { alias www/; gzip on; gzip_types *; }
        location /moved/ { rewrite ^/moved/(.*) /$1 redirect; }
    }
}
"""


class Nginx:
    """Serves `root`; /gzip/ is the same with compression on, and /moved/ redirects to it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.root, self.seen = folder, folder / "www", 0
        self.root.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
        self.process = subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
        while not (folder / "nginx.pid").exists():  # written once it listens
            assert self.process.poll() is None, (folder / "error.log").read_text()
            time.sleep(0.005)
        self.url = f"http://127.0.0.1:{port}"

    def requests(self, count):
        """The log's lines since the last call, as (connection, status, bytes), once there are `count`."""
        for _ in range(1000):
            lines = (self.folder / "access.log").read_text().splitlines()[self.seen :]
            if len(lines) >= count:
                break
            time.sleep(0.01)
        self.seen += len(lines)
        return [tuple(map(int, line.split()[:3])) for line in lines]

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.log.append(self)
        fault = server.faults.pop(0) if server.faults else server.habit
        stale = fault == "stale" and "no-cache" not in self.headers.get("Cache-Control", "")
        file = server.root / ("stale" if stale else "") / self.path.partition("?")[0][1:]
        if fault == "silent":
            server.over.wait()
        if fault in ("silent", "hang up"):
            self.close_connection = True
        elif isinstance(fault, int) or not file.is_file():
            self.answer(fault if isinstance(fault, int) else 404, b"sorry", {})
        else:
            self.send_file(file.read_bytes(), fault)

    def send_file(self, data, fault):
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        encoding = {}
        if fault in ("gzip", "ranges of gzip"):
            data, encoding = gzip.compress(data, 1, mtime=0), {"Content-Encoding": "gzip"}
        if not asked or fault in ("no ranges", "gzip"):
            self.answer(200, data, encoding, fault)
        elif int(asked[1]) >= len(data):
            self.answer(416, b"", {"Content-Range": f"bytes */{len(data)}"})
        else:
            first, last = int(asked[1]) + (fault == "other range"), min(int(asked[2]), len(data) - 1)
            extent = {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
            self.answer(206, data[first : last + 1], extent | encoding, fault)

    def answer(self, status, body, headers, fault=None):
        self.send_response(status)
        self.send_header("Content-Type", TYPES.get(Path(self.path).suffix, "application/octet-stream"))
        for name, value in {
            "Content-Length": len(body),
            "Access-Control-Allow-Origin": "*",
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if fault in ("drop", "stall"):
            body, self.close_connection = body[: len(body) * 3 // 5], True
        self.wfile.write(body)
        if fault == "stall":
            self.server.over.wait()

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a reader hangs up once it has what it wants
            super().handle()

    def log_message(self, *_):
        pass


class Misbehaving(http.server.ThreadingHTTPServer):
    """Answers the next requests with `faults`, one each, and all after them with `habit`."""

    request_queue_size = 64

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.faults, self.habit, self.log, self.over = root, [], None, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.over.set()
        self.shutdown()
        self.server_close()
