"""One server for all the tests of the page, and a browser for those that need it."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parent))

import folder
import hosted
import staged

from scenehop import Gallery, Picture, Session
from scenehop.app.site import Site
from scenehop.app.source import Source
from scenehop.gallery.store import write


@pytest.fixture(scope="session")
def album(tmp_path_factory):
    return staged.stage(tmp_path_factory.mktemp("album"))


@pytest.fixture
def session(album):
    return Session(Gallery.open(album), "2019/boy.jpg", staged.edit)


@pytest.fixture(scope="session")
def site(album):
    """Serves the album, and two of its pictures again as a gallery that shows its editor's programs."""
    pictures = [Picture(id, staged.GRAPHS[id]) for id in ("twins.jpg", "2019/girl.jpg")]
    write(album.with_name("programs"), pictures, {"pictures": "../photos", "editor": "programs"})
    sources = [Source("album", album, staged.edit), Source("programs", album.with_name("programs"), staged.edit)]
    for source in sources:
        source.open()
    yield Site(sources, parse=lambda data, gallery: Picture("upload", staged.holding("boy", "kite")))
    for source in sources:
        source.stop()


@pytest.fixture(scope="session")
def url(site):
    page = folder.launch(site)
    yield page.local_url
    page.close(verbose=False)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Stand-ins for the photo parser and the text encoder, and a cache folder of the tests' own."""
    with pytest.MonkeyPatch.context() as patch:
        folder.stand_in(patch, tmp_path_factory.mktemp("cache"))
        yield


@pytest.fixture(scope="module")
def served(models, tmp_path_factory):
    with folder.serving(folder.fill(tmp_path_factory.mktemp("photos"))) as served:
        yield served


@pytest.fixture(scope="module")  # Playwright occupies the thread's event loop, which other tests may need
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        path = path or playwright.chromium.executable_path
        if not Path(path).exists():
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("No Chromium: put it on PATH, name it in $CHROMIUM, or run `playwright install chromium`.")
        yield (browser := playwright.chromium.launch(executable_path=path, args=[hosted.ONLY_LOOPBACK]))
        browser.close()
