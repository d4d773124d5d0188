"""A web server on loopback."""

import functools
import threading
import zlib
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMIT = "c0ffee00" * 5  # of every repository, where the server stands in for Hugging Face


class Server(ThreadingHTTPServer):
    """Serves a folder on loopback. It answers its next `outages` requests with an error.

    With `drop_after`, it hangs up after so many bytes of each answer. `refused` has a status for
    the files of some names.
    """

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
        self.folder, self.requests, self.outages = folder, [], 0
        self.outage_status, self.drop_after, self.headers, self.sent = 503, None, [], 0
        self.retry_after, self.refused, self.error_code = 0, {}, ""
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.headers.append(dict(self.headers))
        path = Path(self.translate_path(self.path))
        if self.server.outages:
            self.server.outages -= 1
            self.send_response(self.server.outage_status)
            self.send_header("Retry-After", str(self.server.retry_after))
            self.end_headers()
        elif refusal := self.server.refused.get(path.name):
            self.send_response(refusal)
            self.send_header("X-Error-Code", self.server.error_code)
            self.end_headers()
        elif path.is_file():
            self.send_part(path.read_bytes())
        else:
            self.send_error(404)

    do_HEAD = do_GET

    def send_part(self, content):
        tag, start = f'"{zlib.crc32(content)}"', 0
        if self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        if self.command == "GET":
            self.server.sent += self.wfile.write(content[start:][: self.server.drop_after])

    def log_message(self, *_):
        pass
