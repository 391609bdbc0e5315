"""A stand-in for the Hugging Face Hub on loopback: buckets and Spaces, as far as the real client needs them.

File contents go to a folder through the Xet client's own local mode.
"""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import hf_xet

TOKEN = "hf_standin"


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.folder = f"http://127.0.0.1:{self.server_port}", folder
        self.buckets, self.spaces, self.contents, self.batches, self.refusing = {}, {}, {}, 0, False
        self.hardware = {"zero-a10g"}  # that the account's plan has; a free one's by default
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def bucket(self, method, name, rest, body):
        if method == "POST" and not rest:
            self.buckets.setdefault(name, {"private": json.loads(body)["visibility"] == "private", "files": {}})
            return {"url": f"{self.url}/buckets/{name}"}
        files = self.buckets[name]["files"]
        match rest:
            case []:
                when = "2026-01-01T00:00:00.000Z"
                return {
                    "id": name,
                    "private": self.buckets[name]["private"],
                    "createdAt": when,
                    "size": 0,
                    "totalFiles": 0,
                }
            case ["tree"]:
                return [
                    {"type": "file", "path": path, "xetHash": hash, "size": len(self.content(hash))}
                    for path, hash in [*files.items()]
                ]
            case ["batch"]:
                self.batches += 1
                for change in map(json.loads, body.splitlines()):
                    if change["type"] == "addFile":
                        files[change["path"]] = change["xetHash"]
                    else:
                        del files[change["path"]]
                return {}
        return {"casUrl": f"local://{self.folder}", "exp": int(time.time()) + 3600, "accessToken": "none"}

    def content(self, hash):
        if hash not in self.contents:
            group = hf_xet.XetSession().new_download_stream_group(endpoint=f"local://{self.folder}")
            self.contents[hash] = b"".join(group.download_stream(hf_xet.XetFileInfo(hash)))
        return self.contents[hash]

    def files(self, bucket):
        return {path: self.content(hash) for path, hash in self.buckets[bucket]["files"].items()}

    def space(self, name, rest, body):
        space = self.spaces[name]
        match rest:
            case ["preupload", _]:
                return {
                    "files": [
                        each | {"uploadMode": "regular", "shouldIgnore": False} for each in json.loads(body)["files"]
                    ]
                }
            case ["tree", *_]:
                return [{"type": "file", "path": path, "size": 1, "oid": "0"} for path in space["files"]]
            case ["commit", _]:
                for change in map(json.loads, body.splitlines()):
                    if change["key"] == "file":
                        space["files"][change["value"]["path"]] = base64.b64decode(change["value"]["content"])
                    elif change["key"] == "deletedFile":
                        del space["files"][change["value"]["path"]]
                return {"commitUrl": f"{self.url}/spaces/{name}/commit/0", "commitOid": "0"}
            case ["secrets"]:
                space["secrets"][json.loads(body)["key"]] = json.loads(body)["value"]
            case ["restart"]:
                space["restarts"] += 1
                return {"stage": "BUILDING"}
        files = [{"rfilename": path} for path in space["files"]]
        return {"id": name, "private": space["private"], "host": f"{self.url}/running/{name}", "siblings": files}

    def answer(self, method, path, body):
        match path:
            case ["api", "buckets", user, name, *rest]:
                return self.bucket(method, f"{user}/{name}", rest, body)
            case ["api", "spaces", user, name, *rest]:
                return self.space(f"{user}/{name}", rest, body)
            case ["api", "repos", "create"]:
                asked = json.loads(body)
                name = f"{asked['organization']}/{asked['name']}"
                if (hardware := asked.get("hardware", "cpu-basic")) not in self.hardware:
                    raise PermissionError(f"Hosting Gradio Spaces on {hardware} needs a paid plan.")
                new = {"private": asked["visibility"] == "private", "files": {}, "secrets": {}, "restarts": 0}
                self.spaces.setdefault(name, new | {"hardware": hardware})
                return {"url": f"{self.url}/spaces/{name}"}
        return {}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        hub, path = self.server, unquote(urlsplit(self.path).path).strip("/").split("/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            allowed = self.headers.get("Authorization") == f"Bearer {TOKEN}" and not hub.refusing
            status, answer = (200, hub.answer(self.command, path, body)) if allowed else (403, {"error": "refused"})
        except PermissionError as error:
            status, answer = 402, {"error": str(error)}
        except KeyError:
            status, answer = 404, {"error": "not found"}
        self.send_response(status)
        self.send_header("X-Xet-Hash", "0" * 64)
        self.send_header("X-Xet-Refresh-Route", f"{hub.url}/api/{'/'.join(path[:3])}/xet-read-token")
        self.send_header("Content-Length", len(content := json.dumps(answer).encode()))
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = respond

    def log_message(self, *arguments):
        pass
