"""Turns a list of timed moves into the gripper's target pose at any moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Pose(NamedTuple):
    """Where the fingertips are, in metres, and how the wrist is turned, in degrees.

    The viewer sees x run to the right, y away and z up. At yaw 0 the fingers part along x.
    A gap narrower than the object between the fingers squeezes it.
    """

    x: float
    y: float
    z: float
    yaw: float
    gap: float


@dataclass(frozen=True)
class Move:
    """A smooth change of pose. A field that is None does not change, so `Move(1)` is a pause."""

    seconds: float
    x: float | None = None
    y: float | None = None
    z: float | None = None
    yaw: float | None = None
    gap: float | None = None

    def advance(self, pose: Pose, elapsed: float) -> Pose:
        """Return the pose `elapsed` seconds after this move began from `pose`."""
        progress = min(max(elapsed / self.seconds, 0.0), 1.0)
        eased = progress * progress * (3 - 2 * progress)  # This is the smoothstep curve.
        goals = (self.x, self.y, self.z, self.yaw, self.gap)
        return Pose._make(
            start if goal is None else start + (goal - start) * eased
            for start, goal in zip(pose, goals, strict=True)
        )


def pose_at(start: Pose, moves: Sequence[Move], time: float) -> Pose:
    """Return the pose `time` seconds into a sequence of moves that run one after another."""
    pose = start
    for move in moves:
        pose = move.advance(pose, time)
        time -= move.seconds
    return pose
