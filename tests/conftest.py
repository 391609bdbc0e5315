import pytest
from hypothesis import settings

from scenehop import Gallery, Picture
from scenehop.gallery.store import write

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def make_gallery(tmp_path_factory):
    """make_gallery({"id": graph or Picture, …}, costs="photos")"""

    def make(graphs, **about):
        folder = tmp_path_factory.mktemp("gallery")
        write(folder, (each if isinstance(each, Picture) else Picture(id, each) for id, each in graphs.items()), about)
        return Gallery.open(folder)

    return make
