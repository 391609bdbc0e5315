"""Files whose names are not UTF-8, or have a Mac's accents, from the folder to `/turn`."""

import os
import sys

import folder
import httpx
import pytest
from gradio_client import Client


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse the name")
def test_every_file_name_can_be_a_start_and_a_hit(models, tmp_path):
    photos = tmp_path / os.fsdecode(b"\xe9t\xe9")
    for scene, name in (0, b"caf\xe9.jpg"), (8, "e\u0301te\u0301.jpg".encode()):
        folder.put(photos / os.fsdecode(name), scene)
    with folder.serving(photos) as served, httpx.Client(base_url=served.url, trust_env=False) as web:
        client = Client(served.url, verbose=False, analytics_enabled=False)
        there = client.predict("with dog", start="caf%E9.jpg", api_name="/turn")
        back = client.predict("without dog", start="\xe9t\xe9.jpg", api_name="/turn")
        client.close()
        assert (there["shown"], back["shown"]) == ("e\u0301te\u0301.jpg", "caf%E9.jpg")
        assert web.get(back["picture"]).headers["content-type"] == "image/jpeg"
        (photos / os.fsdecode(b"caf\xe9.jpg")).write_bytes(b"broken")
        assert web.get(back["picture"]).status_code < 500
