"""What happens in each clip: its props, the gripper's moves and the camera's position."""

from dataclasses import dataclass

from .motion import Move, Pose
from .props import Colour, ball, block, container, lid, mark, shelf

# Lengths are in metres. The two gaps are between the gripper's fingers.
CUBE_SIZE = (0.05, 0.05, 0.05)
OPEN_GAP = 0.09
GRIP_GAP = 0.04


@dataclass(frozen=True)
class Camera:
    """A camera that looks down by `tilt` degrees at a point `height` above the table."""

    distance: float = 0.68
    tilt: float = 24
    height: float = 0.085
    azimuth: float = 90
    """At 90 degrees it stands in front of the table."""


@dataclass(frozen=True)
class Clip:
    """The script of one clip: the objects on the table, and what the gripper does to them."""

    props: tuple[str, ...]
    start: Pose
    moves: tuple[Move, ...]
    camera: Camera = Camera()


STACK_BLOCKS = Clip(
    props=(
        block(Colour.RED, CUBE_SIZE, x=-0.13),
        block(Colour.BLUE, CUBE_SIZE, x=0),
        block(Colour.GREEN, CUBE_SIZE, x=0.13),
    ),
    start=Pose(x=-0.04, y=0, z=0.12, yaw=0, gap=OPEN_GAP),
    moves=(
        Move(0.7, x=-0.13),
        Move(0.6, z=0.015),
        Move(0.4, gap=GRIP_GAP),
        Move(0.5, z=0.09),
        Move(0.7, x=0),
        Move(0.6, z=0.065),
        Move(0.3, gap=OPEN_GAP),
        Move(0.4, z=0.13),
        Move(0.6, x=0.13),
        Move(0.6, z=0.015),
        Move(0.4, gap=GRIP_GAP),
        Move(0.7, z=0.135),
        # The green block lands off centre, so that there is something to correct.
        Move(0.7, x=0.019),
        Move(0.5, z=0.115),
        Move(0.3, gap=OPEN_GAP),
        Move(0.5, z=0.17),
        Move(0.5, x=0.09, gap=0),
        Move(0.4, z=0.108),
        Move(0.8, x=0.041),
        Move(0.6, x=0.13, z=0.14),
        Move(0.4),
    ),
    camera=Camera(distance=0.72, tilt=18, height=0.11),
)

PUSH_TO_MARK = Clip(
    props=(
        mark(Colour.GREEN, 0.1, x=0.12, y=-0.06),
        block(Colour.BLUE, (0.06, 0.06, 0.04), x=-0.11, y=0.06),
        block(Colour.RED, CUBE_SIZE, x=-0.01, y=-0.07),
    ),
    start=Pose(x=-0.08, y=0.06, z=0.08, yaw=0, gap=OPEN_GAP),
    moves=(
        Move(0.4),
        Move(0.6, gap=0),
        Move(0.7, x=-0.18),
        Move(0.6, z=0.006),
        Move(2.0, x=0.074),
        Move(0.3, x=0.06),
        Move(0.5, z=0.065),
        Move(0.7, x=0.12, y=0.125),
        Move(0.5, z=0.006),
        Move(1.0, y=0.04),
        Move(0.7),
        Move(1.1, y=-0.016),
        Move(0.3, y=0),
        Move(0.6, z=0.09),
        Move(0.5),
    ),
    camera=Camera(distance=0.72, tilt=36, height=0.055),
)

TIP_SLABS = Clip(
    props=(
        block(Colour.RED, (0.04, 0.06, 0.12), x=-0.125),
        block(Colour.BLUE, (0.022, 0.06, 0.1), x=-0.04),
        ball(Colour.GREEN, 0.05, x=0.08),
        mark(Colour.YELLOW, 0.09, x=0.188),
    ),
    start=Pose(x=-0.125, y=0, z=0.15, yaw=0, gap=OPEN_GAP),
    moves=(
        Move(0.3),
        Move(0.8, x=-0.19, gap=0),
        Move(0.6, z=0.095),
        Move(1.0, x=-0.139),
        Move(0.4),
        Move(0.5, x=-0.195),
        Move(0.9),
        Move(0.6, x=-0.115),
        Move(0.5),
        Move(0.7, z=0.15),
        Move(1.2),
    ),
    camera=Camera(distance=0.72, tilt=18, height=0.095),
)

DROP_AND_RETRY = Clip(
    props=(
        block(Colour.RED, CUBE_SIZE, x=-0.15),
        container(Colour.BLUE, 0.13, 0.025, x=0.13),
    ),
    start=Pose(x=-0.07, y=0, z=0.12, yaw=0, gap=OPEN_GAP),
    moves=(
        Move(0.6, x=-0.15),
        Move(0.6, z=0.041),
        Move(0.4, gap=0.048),
        Move(0.6, z=0.12),
        # The grip slackens on the way, and the block slides out of it.
        Move(0.7, x=-0.04, gap=0.0505),
        Move(0.9),
        Move(0.6, gap=OPEN_GAP),
        Move(0.9, z=0.006),
        Move(0.5, gap=GRIP_GAP),
        Move(0.8, z=0.06),
        Move(1.8, x=0.13),
        Move(0.7, z=0.009),
        Move(0.4, gap=0.08),
        Move(0.6, z=0.12),
        Move(0.4),
    ),
)

POKE_WITH_STICK = Clip(
    props=(
        block(Colour.BLUE, (0.2, 0.022, 0.022), x=-0.12, y=-0.025),
        shelf(Colour.GREEN, (0.09, 0.1, 0.07), x=0.06),
        block(Colour.RED, (0.045, 0.045, 0.045), x=0.055, y=-0.025),
    ),
    start=Pose(x=-0.08, y=-0.025, z=0.1, yaw=0, gap=0.07),
    moves=(
        Move(0.3),
        Move(0.9, x=-0.185, yaw=90),
        Move(0.6, z=0.003),
        Move(0.4, gap=0.004),
        Move(0.3, z=0.012),
        Move(1.8, x=-0.012),
        Move(0.9, x=-0.185),
        Move(0.3, z=0.003),
        Move(0.3, gap=0.08),
        Move(0.5, z=0.1),
        Move(1.1, x=0.175, yaw=0),
        Move(0.6, z=0.012),
        Move(0.4, gap=0.035),
        Move(0.6, z=0.105),
        Move(0.7, x=0.06),
        Move(0.4, z=0.082),
        Move(0.3, gap=0.08),
        Move(0.5, z=0.14),
        Move(0.4),
    ),
    camera=Camera(distance=0.74, tilt=15, height=0.085),
)

BALL_IN_BOX = Clip(
    props=(
        container(Colour.BLUE, 0.1, 0.06, x=0),
        lid(Colour.YELLOW, Colour.GREEN, 0.108, x=0, z=0.06),
        ball(Colour.RED, 0.05, x=0.14),
    ),
    start=Pose(x=0, y=0, z=0.14, yaw=0, gap=0.07),
    moves=(
        Move(0.2),
        Move(0.5, z=0.079),
        Move(0.3, gap=0.018),
        Move(0.4, z=0.11),
        Move(0.7, x=-0.14),
        Move(0.5, z=0.019),
        Move(0.3, gap=OPEN_GAP),
        Move(0.4, z=0.1),
        Move(0.9, x=0.14),
        Move(0.5, z=0.012),
        Move(0.3, gap=GRIP_GAP),
        Move(0.5, z=0.11),
        Move(0.6, x=0),
        Move(0.2),
        Move(0.3, gap=OPEN_GAP),
        Move(0.3),
        Move(0.6, x=-0.14, gap=0.07),
        Move(0.5, z=0.019),
        Move(0.3, gap=0.018),
        Move(0.5, z=0.105),
        Move(0.7, x=0),
        Move(0.4, z=0.079),
        Move(0.3, gap=0.07),
        Move(0.4, z=0.14),
        Move(0.3),
    ),
    camera=Camera(tilt=26, height=0.08),
)

CLIPS = {
    "stack_blocks": STACK_BLOCKS,
    "push_to_mark": PUSH_TO_MARK,
    "tip_slabs": TIP_SLABS,
    "drop_and_retry": DROP_AND_RETRY,
    "poke_with_stick": POKE_WITH_STICK,
    "ball_in_box": BALL_IN_BOX,
}

SIDE_CAMERAS = {"stack_blocks": Camera(distance=0.62, tilt=42, height=0.07, azimuth=150)}
"""The clips that a second camera films too."""
