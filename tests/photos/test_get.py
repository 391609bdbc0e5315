"""`scenehop get gqa` against a server on loopback."""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from scenehop import Gallery, Graph
from scenehop.cli import main
from scenehop.scenes import download


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        if self.path not in server.files:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(server.files[self.path])))
        self.end_headers()
        self.wfile.write(server.files[self.path][: server.cut_after])

    def log_message(self, *_):
        pass


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content))
    return file.getvalue()


def graphs(ids):
    dog = {"name": "dog", "attributes": ["brown"], "x": 0, "y": 0, "w": 4, "h": 4, "relations": []}
    return {str(id): {"width": 8, "height": 8, "objects": {"7": dog}} for id in ids}


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        Image.new("RGB", (8, 8)).save(photo := io.BytesIO(), "JPEG")
        listing = [{"image_id": id, "url": f"{address}/{id}"} for id in range(1, 11)]
        server.files = {f"/{id}": photo.getvalue() for id in range(1, 11)} | {
            "/graphs": zipped({"val_sceneGraphs.json": graphs([1, 2]), "train_sceneGraphs.json": graphs(range(3, 11))}),
            "/list": zipped({"image_data.json": listing}),
        }
        server.asked, server.cut_after = [], None
        monkeypatch.setattr(download, "GRAPHS", f"{address}/graphs")
        monkeypatch.setattr(download, "PHOTO_LIST", f"{address}/list")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SCENEHOP_CACHE", str(tmp_path / "cache"))
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_gallery_has_graphs_and_photos_and_grows_without_fetching_twice(server):
    assert main(["get", "gqa", "--limit", "3"]) == 0
    gallery = Gallery.open("gqa.gallery")
    assert list(gallery) == ["1.jpg", "2.jpg", "3.jpg"]
    assert gallery["3.jpg"].objects[0].attributes == ("brown",) and gallery.picture("3.jpg").size == (8, 8)
    assert main(["get", "gqa"]) == 0
    assert len(Gallery.open("gqa.gallery")) == 10 and len(server.asked) == len(set(server.asked)) == 12


def test_another_gallery_is_overwritten_only_on_request(server, make_gallery):
    other = make_gallery({"mine.jpg": Graph()}, costs="labelled")
    assert main(["get", "gqa", "--out", str(other.folder)]) == 1 and not other.is_stale()
    assert main(["get", "gqa", "--out", str(other.folder), "--replace"]) == 0
    assert len(Gallery.open(other.folder)) == 10


def test_a_download_that_broke_off_is_not_taken_for_whole(server, capsys):
    server.cut_after = 100
    assert main(["get", "gqa"]) == 1
    assert "could not be downloaded" in capsys.readouterr().err
    server.cut_after, server.asked = None, []
    assert main(["get", "gqa"]) == 0
    assert server.asked[0] == "/graphs" and len(Gallery.open("gqa.gallery")) == 10


def test_a_photo_that_is_gone_or_is_a_web_page_is_named_and_left_out(server, capsys):
    del server.files["/2"]
    server.files["/4"] = b"<html>Please log in</html>"
    assert main(["get", "gqa", "--limit", "5"]) == 0
    assert list(Gallery.open("gqa.gallery")) == ["1.jpg", "3.jpg", "5.jpg"]
    assert capsys.readouterr().err.count("Skipped") == 2


def test_an_outage_keeps_the_old_gallery(server):
    main(["get", "gqa", "--limit", "1"])
    server.files = {}
    assert main(["get", "gqa"]) == 1
    assert list(Gallery.open("gqa.gallery")) == ["1.jpg"]
