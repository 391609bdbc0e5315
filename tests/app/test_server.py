"""What the server gives to a program that is not the page, and `scenehop serve`."""

import io
import json
import socket

import httpx
import pytest
import staged
from gradio_client import Client
from gradio_client.exceptions import AppError
from PIL import Image

from scenehop.app import address, guard
from scenehop.cli import main


@pytest.fixture(scope="module")
def web(url):
    with httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def picture(web, id, size=1024, gallery="album"):
    return web.get("picture", params={"gallery": gallery, "id": id, "size": size})


def test_turns_can_be_taken_through_gradio_client(url, web):
    client = Client(url, verbose=False, analytics_enabled=False)
    first = client.predict("girl instead of boy", start="2019/boy.jpg", api_name="/turn")
    second = client.predict("with dog", search=first["search"], k=2, api_name="/turn")
    assert (first["shown"], second["shown"]) == ("2019/girl.jpg", "2019/summer/girl-dog.jpg")
    assert second["wishes"] == ["a girl", "no boys", "a dog"] and len(second["hits"]) == 2
    assert web.get(second["picture"]).headers["content-type"] == "image/jpeg"
    for mistake, why in ({"search": "guessed"}, "no longer has"), ({"start": "x"}, "no picture"), ({"k": 0}, "k is"):
        with pytest.raises(AppError, match=why):
            client.predict("with dog", **mistake, api_name="/turn")
    client.close()


def test_a_picture_is_scaled_down_and_does_not_say_where_it_was_taken(web):
    assert staged.GPS in Image.open(io.BytesIO(staged.photo())).getexif()
    response = picture(web, "2019/boy.jpg")
    image = Image.open(io.BytesIO(response.content))
    assert image.size == (1024, 768) and not image.getexif()
    assert "max-age" in response.headers["cache-control"]


def test_no_file_but_a_gallerys_pictures_can_be_fetched(web, album):
    private = album.parent / "photos" / "private.jpg"
    private.write_bytes(staged.photo())
    for id in "private.jpg", str(private), "2019/../private.jpg", "../album.gallery/gallery.json":
        assert picture(web, id).status_code == 404
    assert picture(web, "2019/boy.jpg", size=1600).status_code == 404
    assert picture(web, "2019/boy.jpg", gallery=str(album)).status_code == 404
    assert web.get(f"gradio_api/file={private}").status_code == 403
    assert web.post("gradio_api/upload", files={"files": ("note.txt", b"hello")}).status_code == 403


def test_on_loopback_it_answers_only_to_this_machines_names(web):
    assert web.get("config", headers={"Host": "localhost:1"}).status_code == 200
    assert web.get("config", headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert web.get("config", headers={"Host": "[::1]:1"}).status_code == 200


def test_a_route_that_the_page_does_not_need_is_closed(web):
    for path in "gradio_api/token", "gradio_api/queue/status", "monitoring", "gradio_api/a-route-of-tomorrow":
        assert web.get(path).status_code == 403


def test_a_chunked_request_is_answered_and_an_oversized_one_is_refused(web, monkeypatch):
    monkeypatch.setattr(guard, "MAX_BODY", 300)
    component = web.get("config").json()["components"][0]["id"]

    def post(padding, chunked):
        data = {"action": {"do": "show"}, "padding": "x" * padding}
        body = json.dumps({"component_id": component, "fn_name": "act", "session_hash": "s", "data": data}).encode()
        return web.post("gradio_api/component_server/", content=iter([body]) if chunked else body)

    assert post(0, chunked=True).json()["token"]
    assert post(400, chunked=False).status_code == 413
    assert post(400, chunked=True).is_client_error


def test_analytics_and_run_history_are_off(web):
    config = web.get("config").json()
    assert config["analytics_enabled"] is False and config["run_history"] is False


def test_it_listens_on_loopback_unless_told_otherwise_or_on_a_space(monkeypatch):
    monkeypatch.setenv("GRADIO_SERVER_NAME", "localhost")
    monkeypatch.delenv("SPACE_ID", raising=False)
    assert address.choose(None, 0)[0] == "127.0.0.1"
    monkeypatch.setenv("SPACE_ID", "someone/scenehop")
    assert address.choose(None, 0)[0] == "localhost"


def test_a_busy_port_gets_a_clear_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert main(["serve", "--port", str(port)]) == 1
    assert f"Port {port} is busy" in capsys.readouterr().err


def test_a_mistake_on_the_command_line_is_reported_before_serving(album, tmp_path, capsys):
    (tmp_path / "gallery.json").write_text('{"format": 999, "data": "data", "about": {}, "arrays": {}}')
    mistakes = {
        "nowhere": [str(tmp_path / "nowhere")],
        "newer": [str(tmp_path)],
        "no editor": [str(album), "--editor", "not an editor"],
    }
    for why, arguments in mistakes.items():
        assert main(["serve", "--port", "0", *arguments]) == 1
        assert why in capsys.readouterr().err


def test_a_folder_without_photos_gets_the_reason_and_no_address(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SCENEHOP_CACHE", str(tmp_path / "cache"))
    (tmp_path / "empty").mkdir()
    assert main(["serve", str(tmp_path / "empty"), "--port", "0", "--editor", "staged:edit"]) == 1
    printed = capsys.readouterr()
    assert "There are no photos" in printed.err and "http" not in printed.out


def test_behind_a_proxy_it_answers_to_the_public_name(site, monkeypatch):
    monkeypatch.setenv("GRADIO_ROOT_PATH", "https://photos.invalid/find")
    page = site.launch("127.0.0.1", 0)
    try:
        with httpx.Client(base_url=page.local_url, headers={"Host": "photos.invalid"}, trust_env=False) as web:
            assert web.get("config").json()["root"] == "https://photos.invalid/find"
            assert picture(web, "2019/boy.jpg").status_code == 200
    finally:
        page.close(verbose=False)
