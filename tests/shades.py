"""Photos of one colour each, and a parser that names a photo by its shade of red."""

import numpy as np
from PIL import Image

from scenehop import Graph, Object, Picture
from scenehop.language import lexicon
from scenehop.scenes.photos import vocabulary


def put(path, shade):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), (shade, 0, 0)).save(path, "BMP")


class Parser:
    """It sees a dog in every photo too."""

    def __init__(self):
        self.calls, self.before_batch = [], lambda: None

    def __call__(self, photos, *, refined=True):
        self.before_batch()
        shades = [photo.image.getpixel((0, 0))[0] for photo in photos]
        self.calls += [(shade, refined) for shade in shades]
        return [self.picture(shade, refined) for shade in shades]

    def picture(self, shade, refined):
        presence = np.zeros(len(vocabulary.columns()), np.float16)
        presence[[vocabulary.columns()[name] for name in lexicon.names().senses("dog")]] = 0.875
        presence[vocabulary.columns()["kite"]] = 0.25
        look = np.cos(shade * np.arange(vocabulary.width()))
        objects = (
            Object(0, f"shade {shade}", ("refined",) * refined, (0, 0, shade / 100, 1), 0.5),
            Object(1, "dog", (), (0, 0, 1, shade / 100), 0.875),
        )
        arrays = {"shades": np.full((2, 3), shade, np.int8)}
        return Picture("", Graph(objects), {}, look / np.linalg.norm(look), presence, arrays)
