import pytest

from scenehop.gallery import BUILT_IN
from scenehop.gallery.drawn import Drawn, drawn_by


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_gallery_offers_what_a_drawn_one_must(name):
    assert isinstance(drawn_by(name), Drawn)
