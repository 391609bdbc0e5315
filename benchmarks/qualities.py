"""Whether first hits obey requests about light, colour and shape, and still resemble the photo on screen.

    python benchmarks/qualities.py GALLERY [--labels LABELS] [--photos N] [--seed N] [--editor E]

The judge shares no code or measure with the product: it reads each file itself, and works in CIELAB. A request is only
made of a photo that does not obey it already, and where at least three others do.
Resemblance is the cosine between the two photos' labels, which people made. It is given beside that of a random photo
that obeys, and of the one that obeys and has the nearest labels.
"""

import argparse
import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from photo_search import cosine, read_labels, salience
from PIL import Image, ImageOps

from scenehop import Edit, Gallery, Graph, Object, Session
from scenehop.editor.loading import load_editor


class Photo(NamedTuple):
    lightness: float
    contrast: float
    chroma: float
    warmth: float
    gray: float  # the share of pixels with no colour
    blue: float
    green: float
    red: float
    aspect: float


Obeys = Callable[[Photo, Photo], bool]  # the hit, and the photo on screen

# For each label: how people ask for it, and when a hit obeys. A difference of 2.3 in CIELAB can just be seen.
REQUESTS: dict[str, tuple[list[str], Obeys]] = {
    "darker": (["darker", "make it darker", "same but a bit darker"], lambda a, b: a.lightness < b.lightness - 5),
    "brighter": (["brighter", "something lighter", "it's too dark"], lambda a, b: a.lightness > b.lightness + 5),
    "more contrast": (["more contrast", "with higher contrast"], lambda a, b: a.contrast > b.contrast + 2.3),
    "more colorful": (["more colourful", "more vivid colors"], lambda a, b: a.chroma > b.chroma + 2.3),
    "less colorful": (["less colourful", "more muted"], lambda a, b: a.chroma < b.chroma - 2.3),
    "warmer": (["warmer", "warmer tones please"], lambda a, b: a.warmth > b.warmth + 2.3),
    "cooler": (["cooler", "colder colours"], lambda a, b: a.warmth < b.warmth - 2.3),
    "black and white": (["black and white", "in black and white", "greyscale"], lambda a, b: a.gray > 0.98),
    "blue": (["mostly blue", "make it blue overall"], lambda a, b: a.blue > 0.2),
    "green": (["mostly green", "green tones"], lambda a, b: a.green > 0.2),
    "red": (["mostly red", "red tones"], lambda a, b: a.red > 0.1),
    "portrait orientation": (["portrait orientation", "a vertical one"], lambda a, b: a.aspect < 0.95),
    "landscape orientation": (["landscape orientation", "a horizontal photo"], lambda a, b: a.aspect > 1.05),
    "square": (["square", "in a square format"], lambda a, b: 0.95 <= a.aspect <= 1.05),
}


def judged(path: Path) -> Photo:
    image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    lab = np.asarray(image.resize((128, 128)).convert("LAB"))
    lightness, (a, b) = lab[..., 0] / 2.55, np.moveaxis(lab[..., 1:].view(np.int8).astype(float), 2, 0)
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360
    blue, green = (((chroma > 10) & (hue > low) & (hue < high)).mean() for low, high in ((210, 305), (105, 180)))
    red = ((chroma > 25) & ((hue < 48) | (hue > 355))).mean()
    light = lightness.mean(), lightness.std()
    return Photo(
        *light, chroma.mean(), (b + a / 2).mean(), (chroma < 4).mean(), blue, green, red, image.width / image.height
    )


def labels_the_photo(graph: Graph, request: str) -> Edit:
    """An editor that cannot misread the request."""
    photo = Object(max([0, *graph.by_id()]) + 1, "photo", (request,))
    return Edit(Graph((*graph.objects, photo), graph.relations), words="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery")
    parser.add_argument("--labels", type=Path, help="ADE20K's labels.json or COCO's instances.json")
    parser.add_argument("--photos", type=int, default=30, help="for each request")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--editor", help='another editor, or "none" for one that is told each label')
    arguments = parser.parse_args()
    gallery, rng = Gallery.open(arguments.gallery), random.Random(arguments.seed)
    photos = {id: judged(gallery.path(id)) for id in gallery}
    labels = salience(read_labels(arguments.labels)) if arguments.labels else {}
    scripted = arguments.editor == "none"
    editor = None if scripted else load_editor(arguments.editor or gallery.editor)
    obeyed, said_met, resemblances = [], [], []
    for label, (wordings, obeys) in REQUESTS.items():
        marks = []
        for start in rng.sample(sorted(photos), len(photos)):
            right = [id for id, photo in photos.items() if obeys(photo, photos[start])]
            if start in right or len(right) < 3:
                continue
            session = Session(gallery, start, labels_the_photo if scripted else editor)
            turn = session.ask(label if scripted else rng.choice(wordings))
            shown = session.screen.picture
            marks.append(shown in right)
            said_met += [marks[-1]] * bool(turn.hit and turn.hit.met == turn.wishes)
            alike = {id: cosine(labels.get(start, {}), labels.get(id, {}), set()) for id in (shown, *right)}
            resemblances.append((alike[shown], np.mean([alike[id] for id in right]), max(alike[id] for id in right)))
            if len(marks) == arguments.photos:
                break
        print(f"{label}: {sum(marks)} of {len(marks)}")
        obeyed += marks
    scores = {"obey": round(100 * np.mean(obeyed), 1), "obey_when_said_to": round(100 * np.mean(said_met), 1)}
    resemblance = dict(zip(("hit", "random", "nearest"), np.mean(resemblances, axis=0).round(2).tolist(), strict=True))
    print(json.dumps(scores | {"requests": len(obeyed)} | ({"resemblance": resemblance} if labels else {})))


if __name__ == "__main__":
    main()
