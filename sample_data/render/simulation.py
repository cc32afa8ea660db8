"""Simulates a clip's physics, and renders it frame by frame."""

from collections.abc import Iterator

import mujoco
import numpy as np
from numpy.typing import NDArray

from .clips import Clip
from .motion import pose_at
from .scene import HEIGHT, WIDTH, joint_targets, model_xml

Frame = NDArray[np.uint8]


def render_frames(clip: Clip, fps: int) -> Iterator[Frame]:
    """Yield the clip's RGB frames. Only the gripper is driven; props obey contact and gravity."""
    model = mujoco.MjModel.from_xml_string(model_xml(clip.props))
    data = mujoco.MjData(model)
    data.qpos[: model.nu] = joint_targets(clip.start)
    mujoco.mj_forward(model, data)

    camera = mujoco.MjvCamera()
    camera.lookat[:] = (0, 0, clip.camera.height)
    camera.distance = clip.camera.distance
    camera.azimuth = clip.camera.azimuth
    camera.elevation = -clip.camera.tilt

    seconds = sum(move.seconds for move in clip.moves)
    with mujoco.Renderer(model, HEIGHT, WIDTH) as renderer:
        for index in range(round(seconds * fps)):
            while data.time < index / fps:
                data.ctrl[:] = joint_targets(pose_at(clip.start, clip.moves, data.time))
                mujoco.mj_step(model, data)
            renderer.update_scene(data, camera)
            yield renderer.render()
