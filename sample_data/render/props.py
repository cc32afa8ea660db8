"""The objects on the table, as fragments of MuJoCo's XML. Sizes are full extents, in metres."""

from enum import StrEnum

Vector = tuple[float, float, float]

THICKNESS = 0.008
"""The thickness of walls and roofs."""


class Colour(StrEnum):
    """A colour, as the value of an `rgba` attribute."""

    RED = "0.95 0.06 0.06 1"
    BLUE = "0.05 0.27 1 1"
    YELLOW = "1 0.8 0 1"
    GREEN = "0.03 0.72 0.15 1"


def block(colour: Colour, size: Vector, x: float, y: float = 0) -> str:
    """Return a solid block that rests on the table and is free to move."""
    return _free_body(_box(colour, size, (0, 0, 0)), (x, y, 0))


def ball(colour: Colour, diameter: float, x: float, y: float = 0) -> str:
    """Return a ball that rests on the table and is free to roll."""
    # condim 6 adds rolling friction, without which a ball never comes to rest.
    geom = (
        f'<geom type="sphere" size="{diameter / 2}" rgba="{colour}" '
        'condim="6" friction="0.5 0.005 0.0004"/>'
    )
    return _free_body(geom, (x, y, diameter / 2))


def mark(colour: Colour, side: float, x: float, y: float = 0) -> str:
    """Return a square painted on the table."""
    return (
        f'<geom type="box" size="{side / 2} {side / 2} 0.0005" pos="{x} {y} 0" '
        f'rgba="{colour}" contype="0" conaffinity="0"/>'
    )


def container(colour: Colour, side: float, height: float, x: float) -> str:
    """Return a square, open box that is fixed to the table."""
    offset = (side - THICKNESS) / 2
    inside = side - 2 * THICKNESS
    parts = [
        _box(_lighten(colour), (inside, inside, 0.002), (x, 0, 0)),
        _box(_lighten(colour), (inside, 0.001, height - 0.001), (x, inside / 2, 0)),
    ]
    for sign in (-1, 1):
        parts.append(_box(colour, (THICKNESS, side, height), (x + sign * offset, 0, 0)))
        parts.append(_box(colour, (side, THICKNESS, height), (x, sign * offset, 0)))
    return "".join(parts)


def lid(colour: Colour, knob_colour: Colour, side: float, x: float, z: float) -> str:
    """Return a square plate with a knob on top."""
    plate = _box(colour, (side, side, 0.012), (0, 0, 0))
    knob = _box(knob_colour, (0.03, 0.03, 0.032), (0, 0, 0.012))
    return _free_body(plate + knob, (x, 0, z))


def shelf(colour: Colour, size: Vector, x: float) -> str:
    """Return a fixed roof on a back wall, open at the front and at both ends."""
    width, depth, height = size
    back = _box(
        _lighten(colour), (width, THICKNESS, height - THICKNESS), (x, (depth - THICKNESS) / 2, 0)
    )
    return back + _box(colour, (width, depth, THICKNESS), (x, 0, height - THICKNESS))


def _lighten(colour: Colour) -> str:
    """Return a tint for inner faces, because a hollow object in one flat colour looks solid."""
    return " ".join(str(0.55 + 0.45 * float(channel)) for channel in colour.split())


def _box(rgba: str, size: Vector, base: Vector) -> str:
    """Return a box whose underside is centred on `base`."""
    width, depth, height = size
    x, y, z = base
    return (
        f'<geom type="box" size="{width / 2} {depth / 2} {height / 2}" '
        f'pos="{x} {y} {z + height / 2}" rgba="{rgba}"/>'
    )


def _free_body(geoms: str, position: Vector) -> str:
    """Return the shapes as one body that gravity and contact can move."""
    x, y, z = position
    return f'<body pos="{x} {y} {z}"><freejoint/>{geoms}</body>'
