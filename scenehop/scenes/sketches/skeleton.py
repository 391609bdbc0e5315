"""Where the joints and clothes of a posed figure lie. It faces right, with its hip at the origin."""

from functools import cache
from typing import NamedTuple

from scenehop.graph.model import Box
from scenehop.scenes.sketches.catalogue import SLOTS, Action, Garment, Kind, count_of, measures, spread
from scenehop.scenes.sketches.tables import toml

Point = tuple[float, float]
Limb = tuple[Point, Point, Point]
Pose = tuple[str, str]  # legs, arms

NECK = -33
HEAD_RADIUS = 13
AT_EASE: Pose = ("standing", "down")


class Skeleton(NamedTuple):
    build: float
    head: Point
    legs: tuple[Limb, Limb]  # far, near
    arms: tuple[Limb, Limb]
    bounds: Box  # upright, also when it is to lie


def pose_of(action: Action, pastime: str = "") -> Pose:
    """The pose of the legs and arms in an action. Idle hands take up the pastime, if there is one."""
    busy = pastime and action.arms == "down"
    return action.legs or "standing", toml("props.toml")["pastimes"][pastime]["arms"] if busy else action.arms or "down"


def partner_pose(action: Action) -> Pose:
    """The pose of the other person in an action. Whoever is danced with, chased or hugged joins in."""
    if action.legs in ("walking", "running", "dancing", "jumping") or action.arrangement in ("touch", "close"):
        return pose_of(action)
    return AT_EASE


def bodies(kind: Kind, attributes: tuple[str, ...]) -> tuple[str, ...]:
    """One body for each figure that the object stands for."""
    if "group" in kind.tags:
        return kind.bodies
    sexes = {"male": ("man", "boy"), "female": ("woman", "girl")}
    fitting = [body for body in kind.bodies for each in attributes if body in sexes.get(each, ())] or kind.bodies
    return tuple(fitting[n % len(fitting)] for n in range(count_of(attributes)))


@cache
def skeleton(body: str, pose: Pose) -> Skeleton:
    table = toml("figures.toml")
    build = table["build"][body]

    def limbs(joints: list[float], apart: float, root: float, origin: float) -> tuple[Limb, Limb]:
        a, b, c, d = ((x * build, (y + origin) * build) for x, y in zip(joints[::2], joints[1::2], strict=True))
        return ((apart * build, root * build), a, b), ((-apart * build, root * build), c, d)

    legs = limbs(table["legs"]["standing" if pose[0] == "lying" else pose[0]], 5, 0, 0)
    arms = limbs(table["arms"][pose[1]], 8.5, NECK + 6, NECK)
    head = (0.0, NECK * build - HEAD_RADIUS + 2)
    xs, ys = zip(*(point for limb in (*legs, *arms) for point in limb), strict=True)
    bounds = min(-19, min(xs) - 4), head[1] - 18, max(18, max(xs) + 6), max(ys) + 4
    return Skeleton(build, head, legs, arms, bounds)


def garment_box(figure: Skeleton, drawing: str) -> Box:
    left, top, width, height, *_ = measures()[drawing]
    if drawing.startswith("mark/") or SLOTS.get(drawing.partition("/")[2]) in ("head", "hair", "eyes", "chin", "neck"):
        return left, top + figure.head[1], left + width, top + height + figure.head[1]
    scale = figure.build
    return left * scale, top * scale, (left + width) * scale, (top + height) * scale


@cache
def outline(kind: Kind, body: str, pose: Pose, worn: tuple[Garment, ...]) -> Box:
    """The figure's bounds with all that it wears."""
    figure = skeleton(body, pose)
    drawings = [f"wear/{name}" for name, _ in worn] + [f"mark/{kind.name}", f"back/{kind.name}"]
    left, top, right, bottom = union([figure.bounds, *(garment_box(figure, d) for d in drawings if d in measures())])
    return lay((left, top, right, figure.bounds[3] if pose[0] in ("standing", "walking") else bottom), pose)


def lay(box: Box, pose: Pose) -> Box:
    """Turns a standing figure's box on its back, if the pose is lying."""
    left, top, right, bottom = box
    return (top, -right, bottom, -left) if pose[0] == "lying" else box


@cache
def lineup(kind: Kind, who: tuple[str, ...], pose: Pose, worn: tuple[Garment, ...]) -> tuple[list[Point], Box]:
    """Each figure's hip, and the bounds of them all."""
    boxes = [outline(kind, body, pose, worn) for body in who]
    step = max(box[2] - box[0] for box in boxes) * 0.94
    places = spread(len(who)) if len(who) > 4 else [(n, 0.0) for n in range(len(who))]
    hips = [(x * step, y * 36 + boxes[0][3] - box[3]) for (x, y), box in zip(places, boxes, strict=True)]
    return hips, union([moved(box, *hip) for box, hip in zip(boxes, hips, strict=True)])


def moved(box: Box, x: float, y: float, scale: float = 1.0) -> Box:
    return box[0] * scale + x, box[1] * scale + y, box[2] * scale + x, box[3] * scale + y


def union(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
