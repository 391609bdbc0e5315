"""Draws one person: a skeleton, dressed, with a face and hair."""

from functools import lru_cache
from typing import NamedTuple

from scenehop.scenes.sketches.catalogue import SLOTS, Garment, Kind
from scenehop.scenes.sketches.notation import DYES, INK, PALETTE, drawing, recolour, sources
from scenehop.scenes.sketches.skeleton import HEAD_RADIUS, Limb, Pose, Skeleton, skeleton
from scenehop.scenes.sketches.tables import toml

BLOND, GRAY = "#f3cd62", "#dcdce2"
LINE = 1.15
_EVERYDAY = ("red", "yellow", "green", "blue", "purple", "orange", "pink")


class Looks(NamedTuple):
    skin: str
    hair: str
    style: int
    trousers: str
    top: Garment  # worn when the graph names no top
    face: str


def looks(kind: Kind, attributes: tuple[str, ...], seed: int) -> Looks:
    table = toml("figures.toml")
    skin = seed % len(table["skins"])
    hair = table["hair"][seed // 5 % (len(table["hair"]) if skin < 2 else 2)]
    hair = BLOND if "blond" in attributes else GRAY if "senior" in kind.tags or kind.name == "santa claus" else hair
    face = next((each for each in reversed(attributes) if f"face/{each}" in sources("wardrobe.txt")), "plain")
    trousers = table["trousers"][seed // 75 % len(table["trousers"])]
    return Looks(table["skins"][skin], hair, seed // 25 % 3, trousers, ("t-shirt", _EVERYDAY[seed % 7]), face)


@lru_cache(4096)
def figure(kind: Kind, body: str, pose: Pose, worn: tuple[Garment, ...], look: Looks) -> str:
    """Draws a person as SVG markup, with the hip at the origin."""
    bones = skeleton(body, pose)
    outfit = {"top": look.top} | {SLOTS[name]: (name, colour) for name, colour in worn}
    look = look._replace(hair=DYES[outfit["hair"][1]][0]) if "hair" in outfit else look
    top = toml("figures.toml")["tops"][outfit["top"][0]]
    sleeve = top.get("arms") or DYES[outfit["top"][1]][0]
    far_arm, near_arm = (_arm(limb, bones, look.skin, sleeve, top["sleeve"]) for limb in bones.arms)

    def dressed(*slots: str) -> str:
        return "".join(_worn(name, colour or look.hair) for name, colour in garments if SLOTS[name] in slots)

    def on_body(markup: str) -> str:
        return f'<g transform="scale({bones.build})" stroke-width="{LINE / bones.build:.2f}">{markup}</g>'

    def on_head(markup: str) -> str:
        return f'<g transform="translate(0 {bones.head[1]:.1f})">{markup}</g>'

    garments = dict.fromkeys([outfit["top"], *worn])
    head = f'<circle cx="-12.5" cy="2" r="2.8" fill="{look.skin}" stroke="{INK}"/>'
    head += f'<circle r="{HEAD_RADIUS}" fill="{look.skin}" stroke="{INK}"/>'
    skirt = dressed("bottom") if outfit.get("bottom", ("",))[0] == "skirt" else ""
    markup = (
        on_body(_optional(f"back/{kind.name}") + dressed("back"))
        + on_head(_optional(f"locks/{body}{look.style}", look.hair))
        + far_arm
        + (on_body(drawing("tail/mermaid")) if kind.name == "mermaid" else _legs(bones, outfit, look))
        + on_body(skirt + dressed("top"))
        + near_arm
        + on_head(dressed("neck") + head + drawing(f"face/{look.face}"))
        + on_head(
            _optional(f"hair/{body}{look.style}", look.hair) + dressed("chin") + dressed("eyes") + dressed("head")
        )
        + on_head(_optional(f"mark/{kind.name}"))
    )
    turn = ' transform="rotate(-90)"' if pose[0] == "lying" else ""
    return f'<g stroke-width="{LINE}"{turn}>{markup}</g>'


def hands(body: str, pose: Pose, skin: str) -> str:
    """Draws the hands alone, to lay over what they hold."""
    bones = skeleton(body, pose)
    return "".join(_hand(limb, bones, skin) for limb in bones.arms[: 2 if pose[1] == "cradling" else 1])


def _worn(name: str, colour: str) -> str:
    return recolour(drawing(f"wear/{name}"), PALETTE["main"][0], colour)


def _optional(name: str, colour: str = INK) -> str:
    return recolour(drawing(name), PALETTE["main"][0], colour) if name in sources("wardrobe.txt") else ""


def _stroke(points: tuple[tuple[float, float], ...], colour: str, width: float) -> str:
    path = '<path fill="none" d="M' + " ".join(f"{x:.1f} {y:.1f}" for x, y in points)
    outline = f'{path}" stroke="{INK}" stroke-width="{width + 2 * LINE:.1f}"/>'
    return f'{outline}{path}" stroke="{colour}" stroke-width="{width:.1f}"/>'


def _upper(limb: Limb, share: float) -> tuple[tuple[float, float], ...]:
    (x, y), (joint_x, joint_y), _ = limb
    return (x, y), (x + (joint_x - x) * share, y + (joint_y - y) * share)


def _hand(limb: Limb, bones: Skeleton, skin: str) -> str:
    (x, y), radius = limb[2], 1.6 + 1.7 * bones.build
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{skin}" stroke="{INK}" stroke-width="{LINE}"/>'


def _arm(limb: Limb, bones: Skeleton, skin: str, sleeve: str, length: int) -> str:
    width = 1.6 + 3.6 * bones.build
    arm = _stroke(limb, sleeve, width + 0.6) if length == 2 else _stroke(limb, skin, width - 0.6)
    return arm + (_stroke(_upper(limb, 0.55), sleeve, width + 1.2) if length == 1 else "") + _hand(limb, bones, skin)


def _legs(bones: Skeleton, outfit: dict[str, Garment], look: Looks) -> str:
    cut = toml("figures.toml")["tops"][outfit["top"][0]].get("legs", "long")
    cloth = DYES[outfit["top"][1]][1] if cut in ("matching", "short") else look.trousers
    if "bottom" in outfit:
        name, colour = outfit["bottom"]
        cut, cloth = {"skirt": "bare", "shorts": "short"}.get(name, "long"), DYES[colour][0]
    footwear, colour = outfit.get("feet", ("shoe", ""))
    leather = DYES[colour][0] if colour else "#5c4a48"
    width = 2 + 6 * bones.build
    markup = ""
    for limb in bones.legs:
        (knee_x, knee_y), (x, y) = limb[1:]
        markup += _stroke(limb, look.skin, width - 2) if cut in ("bare", "short") else _stroke(limb, cloth, width)
        markup += _stroke(_upper(limb, 0.6), cloth, width + 0.8) if cut == "short" else ""
        shaft = (((x + knee_x) / 2, (y + knee_y) / 2),) if footwear == "boot" else ()
        markup += _stroke((*shaft, (x - 1, y + 0.5), (x + 4 * bones.build, y + 0.5)), leather, width * 0.72)
    return markup
