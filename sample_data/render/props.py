"""The things on the table, as MJCF fragments. Sizes are full extents, in metres."""

from enum import StrEnum

Vector = tuple[float, float, float]

WALL = 0.008


class Colour(StrEnum):
    RED = "0.95 0.06 0.06 1"
    BLUE = "0.05 0.27 1 1"
    YELLOW = "1 0.8 0 1"
    GREEN = "0.03 0.72 0.15 1"


def block(colour: Colour, size: Vector, x: float, y: float = 0) -> str:
    return _loose(_box(colour, size, (0, 0, 0)), (x, y, 0))


def ball(colour: Colour, diameter: float, x: float, y: float = 0) -> str:
    # condim 6 adds rolling friction, without which a ball never comes to rest.
    geom = (
        f'<geom type="sphere" size="{diameter / 2}" rgba="{colour}" '
        'condim="6" friction="0.5 0.005 0.0004"/>'
    )
    return _loose(geom, (x, y, diameter / 2))


def mark(colour: Colour, side: float, x: float, y: float = 0) -> str:
    """A square painted on the table."""
    return (
        f'<geom type="box" size="{side / 2} {side / 2} 0.0005" pos="{x} {y} 0" '
        f'rgba="{colour}" contype="0" conaffinity="0"/>'
    )


def container(colour: Colour, side: float, height: float, x: float) -> str:
    """A square, open box that is fixed to the table."""
    offset = (side - WALL) / 2
    inside = side - 2 * WALL
    parts = [
        _box(_pale(colour), (inside, inside, 0.002), (x, 0, 0)),
        _box(_pale(colour), (inside, 0.001, height - 0.001), (x, inside / 2, 0)),
    ]
    for sign in (-1, 1):
        parts.append(_box(colour, (WALL, side, height), (x + sign * offset, 0, 0)))
        parts.append(_box(colour, (side, WALL, height), (x, sign * offset, 0)))
    return "".join(parts)


def lid(colour: Colour, knob_colour: Colour, side: float, x: float, z: float) -> str:
    """A square plate with a knob on top."""
    plate = _box(colour, (side, side, 0.012), (0, 0, 0))
    knob = _box(knob_colour, (0.03, 0.03, 0.032), (0, 0, 0.012))
    return _loose(plate + knob, (x, 0, z))


def shelf(colour: Colour, size: Vector, x: float) -> str:
    """A fixed roof on a back wall, open at the front and at both ends."""
    width, depth, height = size
    back = _box(_pale(colour), (width, WALL, height - WALL), (x, (depth - WALL) / 2, 0))
    return back + _box(colour, (width, depth, WALL), (x, 0, height - WALL))


def _pale(colour: Colour) -> str:
    """A tint for inner faces: in one flat colour, a hollow thing looks solid."""
    return " ".join(str(0.55 + 0.45 * float(channel)) for channel in colour.split())


def _box(rgba: str, size: Vector, base: Vector) -> str:
    """A box whose underside is centred on `base`."""
    width, depth, height = size
    x, y, z = base
    return (
        f'<geom type="box" size="{width / 2} {depth / 2} {height / 2}" '
        f'pos="{x} {y} {z + height / 2}" rgba="{rgba}"/>'
    )


def _loose(geoms: str, position: Vector) -> str:
    x, y, z = position
    return f'<body pos="{x} {y} {z}"><freejoint/>{geoms}</body>'
