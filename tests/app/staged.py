"""A small gallery of real files and an editor that follows a script, so that tests of the page know every answer."""

import io
from dataclasses import replace

from PIL import Image, ImageDraw

from scenehop import Edit, Graph, Object, Picture, Relation
from scenehop.editor.edit import Step
from scenehop.gallery.store import write

HOSTILE = ['<b>bold</b><img src=x onerror="window.hacked=1">', "a:b & &amp;", "back\\slash\\", 'it\'s "so" {{x}} ${x}']
HOSTILE_ID = "odd/<i>ü\u202f#?&%20'\".jpg"
GPS = 0x8825


def holding(who, what, *others):
    things = [each.split("/") for each in (who, what, *others)]
    boxes = [(0.05 + 0.22 * (n % 4), 0.2, 0.25 + 0.22 * (n % 4), 0.9 - n / 50) for n in range(len(things))]
    objects = [Object(n, name, tuple(rest), boxes[n]) for n, (name, *rest) in enumerate(things)]
    return Graph(tuple(objects), (Relation(0, "holding", 1),))


CROWD = ["apple", "banana", "bench", "bicycle", "boat", "book", "bottle", "bus", "chair", "clock", "cup", "lamp"]
GRAPHS = {
    "2019/boy.jpg": holding("boy", "racket/red"),
    "2019/girl.jpg": holding("girl", "racket/red"),
    "2019/summer/girl-dog.jpg": holding("girl", "racket/red", "dog"),
    "2020/girl-dog-tree.jpg": holding("girl", "racket/red", "dog", "tree"),
    "2020/girl-kite-dog.jpg": holding("girl", "kite", "dog"),
    "2020/girl-kite-dog-car.jpg": holding("girl", "kite", "dog", "car"),
    "2020/girl-kite.jpg": holding("girl", "kite"),
    "20190/man-horse.jpg": holding("man", "rope", "horse"),
    "twins.jpg": holding("woman", "leash", "dog/black", "dog/white"),
    "crowd.jpg": holding("man", "umbrella", *CROWD),
    "missing.jpg": holding("woman", "camera"),
    HOSTILE_ID: Graph(
        (Object(0, HOSTILE[0], (HOSTILE[1],)), Object(1, HOSTILE[2], ("bell\x07\x00\u202e",))),
        (Relation(0, HOSTILE[3], 1),),
    ),
}


def photo(graph=GRAPHS["2019/boy.jpg"], size=(1600, 1200)):
    """A JPEG that says where it was taken."""
    image = Image.new("RGB", size, "#cfe3ee")
    for item in graph.objects:
        box = [each * size[n % 2] for n, each in enumerate(item.box or (0, 0, 0, 0))]
        ImageDraw.Draw(image).rectangle(box, f"hsl({sum(item.name.encode()) * 37 % 360}, 50%, 55%)")
    exif = Image.Exif()
    exif[GPS] = {1: "N", 2: (48.0, 51.0, 0.0)}
    image.save(file := io.BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


def stage(folder, graphs=GRAPHS):
    """Writes the photos and their gallery under `folder`, and returns the gallery's path."""
    for id in graphs.keys() - {"missing.jpg"}:
        (folder / "photos" / id).parent.mkdir(parents=True, exist_ok=True)
        (folder / "photos" / id).write_bytes(photo(graphs[id]))
    taken = {id: {"taken": f"{id[:4]}-07-{n + 1:02}T12:00:00"} for n, id in enumerate(graphs) if id[4] == "/"}
    pictures = (Picture(id, graph, taken.get(id, {})) for id, graph in graphs.items())
    write(folder / "album.gallery", pictures, {"pictures": str(folder / "photos")})
    return folder / "album.gallery"


def edit(graph, request):
    """Reads "X instead of Y", "with X", "without Y" and "crash". Anything else asks for no change."""
    if request == "crash":
        raise RuntimeError("a secret of the server")
    new, instead, old = request.partition(" instead of ")
    if instead:
        return Edit(replace(graph, objects=[replace(o, name=new) if o.name == old else o for o in graph.objects]))
    verb, _, name = request.partition(" ")
    if verb == "with" and (held := _named(graph, name)):
        return Edit(graph, kept=(Object(held[0], name),))
    if verb == "with":
        return Edit(replace(graph, objects=(*graph.objects, Object(max(graph.by_id(), default=-1) + 1, name))))
    if verb != "without":
        return Edit(graph)
    steps = Step("scene", tuple(graph.by_id())), Step(f"filter[{name}]", _named(graph, name)), Step("remove")
    readings = [Edit(graph.only(graph.by_id().keys() - {id}), steps=steps) for id in _named(graph, name)]
    return replace(readings[0], alternatives=tuple(readings[1:])) if readings else Edit(graph, absent=(name,))


def _named(graph, name):
    return tuple(item.id for item in graph.objects if item.name == name)


def rank(gallery, turns):
    """A search system that always answers alike."""
    edit(Graph(), turns[-1][1])
    return ["twins.jpg", "crowd.jpg"]
