"""`--parser`: someone's function, and a stand-in for an OpenAI-compatible server on loopback."""

import base64
import io
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image
from shades import put

from scenehop import Gallery, Graph, Object, Relation
from scenehop.scenes.photos import parse_upload, served_parser, vocabulary
from scenehop.scenes.photos.own_parser import load_parser

ANIMALS = {10: "cat", 20: "cow", 30: "pig", 40: "goat"}


@pytest.fixture
def photos(tmp_path, parser):
    for shade in 10, 20, 30:
        put(tmp_path / "photos" / f"{shade}.png", shade)
    return tmp_path / "photos"


@pytest.fixture
def mine(monkeypatch):
    """The module `mine`, whose `parse` gives what `answers` holds for a shade, or else an animal."""

    def parse(image):
        module.seen.append(shade := image.getpixel((0, 0))[0])
        answer = module.answers.get(shade, Graph((Object(0, ANIMALS[shade]),)))
        if isinstance(answer, Exception):
            raise answer
        return answer

    monkeypatch.setitem(sys.modules, "mine", module := SimpleNamespace(parse=parse, other=parse, seen=[], answers={}))
    return module


def names():
    return {id: graph.objects[0].name for id, graph in Gallery.open("x.gallery").items()}


def test_a_function_gives_the_graphs_and_they_get_embeddings_and_confidences(scenehop, photos, mine):
    scenehop("index photos --out x.gallery --parser mine:parse")
    gallery, columns = Gallery.open("x.gallery"), vocabulary.columns()
    assert names() == {"10.png": "cat", "20.png": "cow", "30.png": "pig"} and len(gallery.looks) == 3
    assert gallery.presence[:, columns["cat"]].round().tolist() == [1, 0, 0]
    assert gallery.presence[0, columns["kite"]] == 0.25


def test_only_new_photos_reach_the_parser_even_after_an_upgrade(scenehop, photos, mine, monkeypatch):
    scenehop("index photos --out x.gallery --parser mine:parse")
    put(photos / "40.png", 40)
    (photos / "10.png").rename(photos / "moved.png")
    monkeypatch.setattr(vocabulary, "version", lambda: "next")
    scenehop("index photos --out x.gallery --parser mine:parse")
    assert mine.seen == [10, 20, 30, 40] and names()["moved.png"] == "cat"


@pytest.mark.parametrize("answer", [KeyError("oops"), None, Graph((Object(0, ""),))])
def test_a_photo_that_the_function_fails_on_is_named_and_tried_again(scenehop, photos, mine, answer):
    mine.answers = {20: answer}
    scenehop("index photos --out x.gallery --parser mine:parse")
    assert list(names()) == ["10.png", "30.png"] and "Skipped 20.png. The parser mine:parse" in scenehop.warnings
    mine.answers = {}
    scenehop("index photos --out x.gallery --parser mine:parse")
    assert len(names()) == 3 and mine.seen == [10, 20, 30, 20]


def test_a_function_that_never_works_is_an_error_and_replaces_nothing(scenehop, photos, mine):
    scenehop("index photos --out x.gallery")
    old, mine.answers = Gallery.open("x.gallery"), dict.fromkeys(ANIMALS)
    assert "failed on every photo" in scenehop("index photos --out x.gallery --parser mine:parse --replace", 1)
    assert not old.is_stale()


@pytest.mark.parametrize("option", ["", "--parser mine:other"])
def test_a_gallery_neither_runs_its_parser_unasked_nor_changes_it(scenehop, photos, mine, option):
    scenehop("index photos --out x.gallery --parser mine:parse")
    put(photos / "40.png", 40)
    assert "was parsed by mine:parse" in scenehop(f"index photos --out x.gallery {option}", 1)
    parse_upload((photos / "40.png").read_bytes(), Gallery.open("x.gallery"))
    assert mine.seen == [10, 20, 30]


def test_an_upload_is_parsed_by_the_same_function(photos, mine):
    upload = parse_upload((photos / "20.png").read_bytes(), None, load_parser("mine:parse"))
    assert upload.graph.objects[0].name == "cow" and upload.look is not None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, {"data": [{"id": each} for each in self.server.models]})

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        url = request["messages"][0]["content"][0]["image_url"]["url"]
        shade = round(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).getpixel((0, 0))[0], -1)
        server.asked.append(SimpleNamespace(shade=shade, request=request, path=self.path, headers=self.headers))
        if "response_format" in request and not server.takes_a_schema:
            return self.reply(400, {"error": "no schemas here"})
        good = json.dumps({"objects": [{"id": 1, "name": ANIMALS[shade]}], "relations": []})
        answer = server.answers[shade].pop(0) if server.answers.get(shade) else {"content": good}
        if answer == "die":
            return self.connection.close()
        if isinstance(answer, int):
            return self.reply(answer, {"error": f"no, {self.headers['Authorization']}"})
        self.reply(200, {"choices": [{"message": answer}]})

    def reply(self, status, content):
        self.send_response(status)
        for header in ("Content-Type", "application/json"), ("Retry-After-Ms", "1"), ("Location", "/elsewhere"):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, photos):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    monkeypatch.setattr(served_parser, "_RETRIES", 1)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.answers, server.asked, server.takes_a_schema = ["tiny"], {}, [], True
        server.index = f"index photos --out x.gallery --parser http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_server_is_asked_for_structured_output_and_the_gallery_keeps_no_address_or_key(scenehop, server):
    scenehop(server.index)
    assert names() == {"10.png": "cat", "20.png": "cow", "30.png": "pig"}
    first = server.asked[0]
    assert first.request["response_format"]["type"] == "json_schema" and first.request["model"] == "tiny"
    assert (first.path, first.headers["Authorization"]) == ("/v1/chat/completions", "Bearer sesame")
    stored = b"".join(path.read_bytes() for path in Path("x.gallery").rglob("*") if path.is_file())
    assert b"sesame" not in stored and b"127.0.0.1" not in stored


def test_a_server_that_takes_no_schema_is_asked_without_one(scenehop, server):
    server.takes_a_schema = False
    scenehop(server.index)
    assert len(names()) == 3


@pytest.mark.parametrize("answer", [{"content": '{"objects": [{"na'}, {"refusal": "I cannot."}, None, 500, 400])
def test_a_photo_without_a_usable_answer_is_skipped_alone(scenehop, server, answer):
    server.answers = {20: [answer] * 9}
    scenehop(server.index)
    assert list(names()) == ["10.png", "30.png"]
    assert "Skipped 20.png" in scenehop.warnings and "sesame" not in scenehop.warnings


@pytest.mark.parametrize("answer", [429, 503, "die", {"content": "A cow."}])
def test_one_bad_answer_is_tried_again(scenehop, server, answer):
    server.answers = {20: [answer]}
    scenehop(server.index)
    assert len(names()) == 3


@pytest.mark.parametrize("answer", [429, 401, 307, "die"])
def test_a_server_that_stops_working_ends_the_run_and_the_next_goes_on(scenehop, server, answer):
    server.answers = {30: [answer] * 9}
    assert "run the command again" in scenehop(server.index, 1)
    assert len(names()) == 2 and {each.path for each in server.asked} == {"/v1/chat/completions"}
    server.answers, server.asked = {}, []
    scenehop(server.index)
    assert len(names()) == 3 and [each.shade for each in server.asked] == [30]


def test_a_proxy_in_the_environment_is_sent_no_photo(scenehop, server, monkeypatch):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_port}")
    scenehop(server.index)
    assert {each.path for each in server.asked} == {"/v1/chat/completions"}  # a proxy is given the whole URL


def test_one_of_several_models_must_be_named(scenehop, server):
    server.models = ["tiny", "huge"]
    assert "--parser-model: tiny, huge" in scenehop(server.index, 1)
    scenehop(f"{server.index} --parser-model huge")
    assert {each.request["model"] for each in server.asked} == {"huge"}


def test_what_is_sound_in_a_sloppy_answer_is_kept(scenehop, server):
    objects = [
        {"id": "a", "name": "Old_Man", "attributes": ["Tall", "tall", 7], "box": [0.1, 0.2, 0.3, 0.4]},
        {"id": "b", "name": "horse", "attributes": None, "box": [10, 20, 300, 400]},
        {"id": "c", "name": ""},
    ]
    relations = [{"subject": "a", "predicate": "Riding", "object": end} for end in "bbcz"]
    text = json.dumps({"objects": objects, "relations": relations})
    server.answers = {10: [{"content": f"Here it is:\n```json\n{text}\n```"}]}
    scenehop(server.index)
    man = Object(0, "old man", ("tall",), (0.1, 0.2, 0.3, 0.4))
    assert Gallery.open("x.gallery")["10.png"] == Graph((man, Object(1, "horse")), (Relation(0, "riding", 1),))
