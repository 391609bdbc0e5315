"""Who gets what from a served folder: the owner, a visitor, and someone without the password."""

import io
import zipfile

import folder
import httpx
import pytest
import staged
from gradio_client import Client
from PIL import Image

from scenehop.app.server import Call
from scenehop.app.site import Site
from scenehop.app.source import Source
from scenehop.cli import main

SHOT = {"gallery": "photos", "id": folder.BURST[0]}


def client(served):
    return httpx.Client(base_url=served.url, trust_env=False, follow_redirects=True, timeout=60)


def is_original(response, served):
    return response.raise_for_status().content == (served.folder / SHOT["id"]).read_bytes()


def test_only_the_owners_key_gives_originals_and_never_through_a_proxy(served):
    with client(served) as web:  # from this machine, as every visitor is behind a proxy that adds no header
        assert not is_original(web.get("download", params=SHOT), served)
        assert web.get("picture", params=SHOT | {"size": 2560}).status_code == 403
        assert web.get("owner", params={"key": "wrong"}).status_code == 403
        web.get(served.owners_link)
        assert is_original(web.get("download", params=SHOT), served)
        assert Image.open(io.BytesIO(web.get("picture", params=SHOT | {"size": 2560}).content)).width == 1600
        assert not is_original(web.get("download", params=SHOT, headers={"X-Forwarded-For": "127.0.0.1"}), served)
        assert web.get("download", params=SHOT | {"id": "cut short.jpg"}).status_code == 404


def test_a_visitors_zip_holds_scaled_copies_under_names_of_their_own_and_says_what_is_missing(served):
    with client(served) as web:
        response = web.post("download", data=SHOT | {"id": [SHOT["id"], SHOT["id"], "gone.jpg"]})
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        assert archive.namelist() == ["shot 0.jpg", "shot 0 (2).jpg", "missing.txt"]
        copy = Image.open(archive.open("shot 0.jpg"))
        assert copy.size == (1024, 768) and not copy.getexif() and b"gone.jpg" in archive.read("missing.txt")


def test_a_password_covers_the_pictures_the_downloads_the_actions_and_the_api(models, tmp_path):
    folder.put(tmp_path / "photos" / SHOT["id"], 0)
    with folder.serving(tmp_path / "photos", password="open sesame") as served, client(served) as web:
        web.get(served.owners_link)
        assert web.post("login", data={"username": "me", "password": "wrong"}).status_code == 400
        for path in "picture", "download", "config", "gradio_api/info":
            assert web.get(path, params=SHOT | {"size": 400}).status_code == 401
        for path in "download", "gradio_api/component_server/", "gradio_api/queue/join", "gradio_api/call/turn":
            assert web.post(path, json={"data": []}).status_code == 401

        web.post("login", data={"username": "me", "password": "open sesame"})
        assert is_original(web.get("download", params=SHOT), served)
        assert web.get("download", params=SHOT, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        api = Client(served.url, auth=("me", "open sesame"), verbose=False, analytics_enabled=False)
        assert api.predict("with kite", api_name="/turn")["shown"] == SHOT["id"]
        api.close()


@pytest.mark.parametrize("proxied", [False, True])
def test_photos_are_shared_only_with_a_password_or_as_public(album, monkeypatch, capsys, proxied):
    def launch(site, host, port, password):
        raise SystemExit(f"serving with {password!r}")

    monkeypatch.setattr(Site, "launch", launch)
    monkeypatch.setattr("scenehop.app.address.choose", lambda host, port: (host or "127.0.0.1", 0))
    monkeypatch.setattr("scenehop.app.owner._stored_key", lambda: "key")
    monkeypatch.setenv("GRADIO_ROOT_PATH", "https://photos.invalid" * proxied)
    command = ["serve", str(album), "--editor", "staged:edit", *([] if proxied else ["--host", "0.0.0.0"])]
    assert main(command) == 1 and "--public" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="with ''"):
        main([*command, "--public"])
    monkeypatch.setenv("SCENEHOP_PASSWORD", "secret")
    with pytest.raises(SystemExit, match="with 'secret'"):
        main(command)


def test_anyones_system_is_served_with_scenehop_beside_it_and_its_faults_stay_in_the_log(album, caplog):
    (source := Source("album", album, staged.edit, systems=["staged:rank"])).open()
    site = Site([source])
    token = site.answer(Call("", {"do": "show"})).token
    regions = site.answer(Call(token, {"do": "ask", "request": "with horse"})).regions
    assert 'data-id="twins.jpg"' in regions["search"] and "graph" not in regions["search"]
    own, beside = site.answer(Call(token, {"do": "beside"})).regions["hits"].split("<h3>Scenehop</h3>")
    assert "man-horse" in beside and "man-horse" not in own
    with pytest.raises(ValueError, match="the server's log says why"):
        site.answer(Call(token, {"do": "ask", "request": "crash"}))
    assert "a secret of the server" in caplog.text


def test_a_folder_that_has_gone_is_reported_without_its_path_and_comes_back_by_itself(models, tmp_path, monkeypatch):
    monkeypatch.setattr("scenehop.app.source.RETRY_AFTER", 0.1)
    folder.put(tmp_path / "drive" / "a.jpg", 0)
    with folder.serving(tmp_path / "drive") as served:
        served.folder.rename(away := tmp_path / "away")
        folder.wait_until(lambda: served.source.failure)
        assert "no folder photos" in served.source.failure and "a.jpg" in served.source.newest
        folder.put(away / "b.jpg", 1)
        away.rename(served.folder)
        folder.wait_until(lambda: "b.jpg" in served.source.newest and not served.source.failure)
        folder.put(served.folder / "c.jpg", 2)
        folder.wait_until(lambda: "c.jpg" in served.source.newest)
