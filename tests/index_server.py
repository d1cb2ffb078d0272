"""A package index on loopback that builds and serves real wheels, and misbehaves on request.

with IndexServer() as server:
    server.publish("shop", "1.0", {"shop/__init__.py": "def order(): ..."})
    server.use(monkeypatch)  # Turns the network on, with this as the only index.
"""

import base64
import hashlib
import html
import io
import json
import re
import textwrap
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

JSON = "application/vnd.pypi.simple.v1+json"


def build_wheel(name, version, files, requires=(), tag="py3-none-any"):
    """Return a wheel's file name and bytes. `files` maps paths to text (dedented) or bytes."""
    stem = f"{re.sub(r'[-_.]+', '_', name)}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {line}\n" for line in requires)
    members = {
        **files,
        f"{stem}.dist-info/METADATA": metadata,
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    members[record] = "".join(f"{path},,\n" for path in [*members, record])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for path, content in members.items():
            data = textwrap.dedent(content).lstrip("\n") if isinstance(content, str) else content
            wheel.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED, 1)
    return f"{stem}-{tag}.whl", buffer.getvalue()


class Request(NamedTuple):
    #: A whole address when the server is used as a proxy.
    path: str
    headers: dict

    @property
    def login(self):
        return base64.b64decode(self.headers.get("Authorization", "").partition(" ")[2]).decode()


class IndexServer:
    def __init__(self, tls=None):
        """`tls` is a server's `ssl.SSLContext`."""
        self.projects = {}
        self.statuses = {}
        self.files = {}
        self.requests = []
        self.bytes_sent = 0
        self.html = False
        self.ranges = True
        #: "user:password", to refuse everyone else.
        self.login = None
        #: By the start of a path: an HTTP status, or a function that answers for the handler.
        self.faults = {}
        self.stopped = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.root = f"{'https' if tls else 'http'}://{self.host}"
        self.url = f"{self.root}/simple"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if not self.stopped.is_set():
            self.stopped.set()
            self._server.shutdown()
            self._server.server_close()

    def use(self, monkeypatch):
        monkeypatch.delenv("APIVERIFY_OFFLINE", raising=False)
        monkeypatch.setenv("APIVERIFY_INDEX_URL", self.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(self, name, version, files, requires=(), tag="py3-none-any", **fields):
        """Add a wheel. `fields` go in its entry: `yanked`, `requires_python`, `upload_time`."""
        return self.add_file(name, *build_wheel(name, version, files, requires, tag), **fields)

    def add_file(self, name, filename, data, **fields):
        entry = {
            "filename": filename,
            "url": f"../../files/{filename}",
            "hashes": {"sha256": hashlib.sha256(data).hexdigest()},
            "size": len(data),
            "upload-time": "2020-01-02T03:04:05Z",
            **{field.replace("_", "-"): value for field, value in fields.items()},
        }
        self.files[filename] = data
        self.projects.setdefault(_key(name), []).append(entry)
        return entry

    def quarantine(self, name):
        self.projects[_key(name)] = []
        self.statuses[_key(name)] = "quarantined"

    @property
    def asked(self):
        """The names whose pages were requested."""
        pages = (re.search(r"/simple/([^/]+)/$", request.path) for request in self.requests)
        return [page[1] for page in pages if page]

    def page(self, key):
        status, files = self.statuses.get(key, "active"), self.projects[key]
        if not self.html:
            meta = {"meta": {"api-version": "1.4"}, "project-status": {"status": status}}
            return JSON, json.dumps({**meta, "name": key, "files": files}).encode()
        head = f'<meta name="pypi:project-status" content="{status}">'
        return "text/html", f"<html>{head}{''.join(map(_link, files))}</html>".encode()


def _key(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def _link(entry):
    fragment = "".join(f"#{kind}={value}" for kind, value in entry["hashes"].items())
    python = html.escape(entry.get("requires-python", ""))
    yanked = ' data-yanked=""' if entry.get("yanked") else ""
    attributes = f'href="{entry["url"]}{fragment}" data-requires-python="{python}"{yanked}'
    return f"<a {attributes}>{entry['filename']}</a>"


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        index, path = self.server.index, urlsplit(self.path).path
        if index.stopped.is_set():
            self.close_connection = True
            return
        index.requests.append(request := Request(self.path, dict(self.headers)))
        fault = next((how for start, how in index.faults.items() if path.startswith(start)), None)
        if callable(fault):
            fault(self)
        elif fault or (index.login and request.login != index.login):
            self.send(fault or 401)
        else:
            self.serve()

    def serve(self):
        index = self.server.index
        kind, _, name = urlsplit(self.path).path.strip("/").partition("/")
        if kind == "simple" and name in index.projects:
            content_type, body = index.page(name)
            self.send(200, body, {"Content-Type": content_type})
        elif kind == "files" and name in index.files:
            self._send_file(index.files[name])
        else:
            self.send(404)

    def _send_file(self, data):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if wanted and self.server.index.ranges:
            start, last = int(wanted[1]), min(int(wanted[2]), len(data) - 1)
            headers = {"Content-Range": f"bytes {start}-{last}/{len(data)}"}
            self.send(206, data[start : last + 1], headers)
        else:
            self.send(200, data)

    def send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.server.index.bytes_sent += len(body)
        self.wfile.write(body)

    def log_message(self, *_):
        pass
