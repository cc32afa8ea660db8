"""The table, lights and gripper that every clip shares, as a model in MuJoCo's XML."""

import math
from collections.abc import Sequence

from .motion import Pose

WIDTH, HEIGHT = 640, 360

_MODEL = """
<mujoco>
  <option timestep="0.001" integrator="implicitfast" cone="elliptic" impratio="10"
          noslip_iterations="3"/>
  <statistic extent="1"/>
  <visual>
    <global offwidth="{width}" offheight="{height}" fovy="22"/>
    <quality shadowsize="2048" offsamples="4"/>
    <headlight ambient="0.6 0.6 0.6" diffuse="0.36 0.36 0.36" specular="0 0 0"/>
    <map shadowclip="0.6" znear="0.1"/>
  </visual>
  <default>
    <geom density="500" friction="0.5" solref="0.005 1"/>
    <default class="robot">
      <geom rgba="0.36 0.38 0.42 1" density="1000"/>
      <joint type="slide" armature="0.2"/>
      <position kp="6000" dampratio="1"/>
      <default class="finger">
        <geom type="box" size="0.008 0.014 0.04" rgba="0.07 0.07 0.08 1"
              friction="1.2 0.02" condim="4"/>
        <position kp="800" dampratio="1"/>
      </default>
    </default>
  </default>
  <worldbody>
    <light directional="true" pos="-0.1 -0.1 1" dir="0.1 0.1 -1" diffuse="0.2 0.2 0.2"
           specular="0 0 0"/>
    <geom name="table" type="plane" size="6 6 1" rgba="1 0.99 0.96 1"/>
    <body name="wrist" childclass="robot" gravcomp="1">
      <joint name="x" axis="1 0 0"/>
      <joint name="y" axis="0 1 0"/>
      <joint name="z" axis="0 0 1"/>
      <joint name="yaw" type="hinge" axis="0 0 1"/>
      <geom type="box" size="0.062 0.02 0.011" pos="0 0 0.091"/>
      <geom type="cylinder" size="0.027 0.012" pos="0 0 0.114" rgba="0.2 0.21 0.24 1"/>
      <geom type="cylinder" size="0.02 0.2" pos="0 0 0.326"/>
      <body childclass="finger" pos="-0.008 0 0.04" gravcomp="1">
        <joint name="left" axis="-1 0 0"/>
        <geom/>
      </body>
      <body childclass="finger" pos="0.008 0 0.04" gravcomp="1">
        <joint name="right" axis="1 0 0"/>
        <geom/>
      </body>
    </body>
    {props}
  </worldbody>
  <actuator>
    <position class="robot" joint="x"/>
    <position class="robot" joint="y"/>
    <position class="robot" joint="z"/>
    <position class="robot" joint="yaw"/>
    <position class="finger" joint="left"/>
    <position class="finger" joint="right"/>
  </actuator>
</mujoco>
"""


def model_xml(props: Sequence[str]) -> str:
    """Return the complete model, with these objects on the table."""
    return _MODEL.format(width=WIDTH, height=HEIGHT, props="\n".join(props))


def joint_targets(pose: Pose) -> tuple[float, ...]:
    """Return a pose as one value per actuator. The model's first joints have the same order."""
    return (pose.x, pose.y, pose.z, math.radians(pose.yaw), pose.gap / 2, pose.gap / 2)
