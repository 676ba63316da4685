<?xml version="1.0"?>
<!-- An animatronic head on a stand: a neck, eyes, lids and a jaw. -->
<robot name="talking_head">
  <material name="shell"><color rgba="0.9 0.91 0.93 1"/></material>
  <material name="joint"><color rgba="0.2 0.23 0.28 1"/></material>
  <material name="accent"><color rgba="0.95 0.45 0.13 1"/></material>
  <material name="white"><color rgba="1 1 1 1"/></material>
  <material name="iris"><color rgba="0.1 0.5 0.75 1"/></material>
  <material name="black"><color rgba="0.03 0.03 0.04 1"/></material>
  <material name="lid"><color rgba="0.62 0.66 0.72 1"/></material>

  <link name="stand">
    <visual><origin xyz="0 0 0.01"/><geometry><cylinder radius="0.1" length="0.02"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.025" length="0.1"/></geometry><material name="shell"/></visual>
  </link>
  <joint name="neck_yaw" type="revolute">
    <parent link="stand"/><child link="neck"/><origin xyz="0 0 0.12"/><axis xyz="0 0 1"/>
    <limit lower="-1.3" upper="1.3" velocity="8" effort="15"/>
  </joint>
  <link name="neck">
    <visual><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.033" length="0.07"/></geometry><material name="joint"/></visual>
  </link>
  <joint name="neck_pitch" type="revolute">
    <parent link="neck"/><child link="neck_pitch_link"/><origin xyz="0 0 0.055"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.7" velocity="8" effort="15"/>
  </joint>
  <link name="neck_pitch_link">
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.036"/></geometry><material name="joint"/></visual>
  </link>
  <joint name="neck_roll" type="revolute">
    <parent link="neck_pitch_link"/><child link="head"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.35" upper="0.35" velocity="8" effort="15"/>
  </joint>
  <link name="head">
    <visual><origin xyz="0 0 0.097"/><geometry><sphere radius="0.098"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.045 0 0.04"/><geometry><sphere radius="0.038"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.096 0 0.073"/><geometry><sphere radius="0.01"/></geometry><material name="lid"/></visual>
    <visual><origin xyz="0 0.093 0.09" rpy="1.5708 0 0"/><geometry><cylinder radius="0.03" length="0.02"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.083 0.036 0.133" rpy="-0.1 0 0.4"/><geometry><box size="0.008 0.034 0.006"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 -0.093 0.09" rpy="1.5708 0 0"/><geometry><cylinder radius="0.03" length="0.02"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.083 -0.036 0.133" rpy="0.1 0 -0.4"/><geometry><box size="0.008 0.034 0.006"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.097"/><geometry><sphere radius="0.098"/></geometry></collision>
  </link>

  <!-- The eyes tilt together and pan apart, so they can converge -->
  <joint name="eyes_pitch" type="revolute">
    <parent link="head"/><child link="eyes_pitch_link"/><origin xyz="0.084 0 0.097"/><axis xyz="0 1 0"/>
    <limit lower="-0.5" upper="0.5" velocity="12" effort="1"/>
  </joint>
  <link name="eyes_pitch_link"/>
  <joint name="left_eye_yaw" type="revolute">
    <parent link="eyes_pitch_link"/><child link="left_eye"/><origin xyz="0 0.034 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" velocity="12" effort="1"/>
  </joint>
  <link name="left_eye">
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.02"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0.0078 0 0"/><geometry><sphere radius="0.014"/></geometry><material name="iris"/></visual>
    <visual><origin xyz="0.0146 0 0"/><geometry><sphere radius="0.008"/></geometry><material name="black"/></visual>
  </link>
  <joint name="right_eye_yaw" type="revolute">
    <parent link="eyes_pitch_link"/><child link="right_eye"/><origin xyz="0 -0.034 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" velocity="12" effort="1"/>
  </joint>
  <link name="right_eye">
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.02"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0.0078 0 0"/><geometry><sphere radius="0.014"/></geometry><material name="iris"/></visual>
    <visual><origin xyz="0.0146 0 0"/><geometry><sphere radius="0.008"/></geometry><material name="black"/></visual>
  </link>
  <joint name="left_eyelid" type="revolute">
    <parent link="head"/><child link="left_lid"/><origin xyz="0.084 0.034 0.097"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2" velocity="25" effort="1"/>
  </joint>
  <link name="left_lid">
    <visual><origin xyz="-0.0034 0 0.0036"/><geometry><sphere radius="0.0205"/></geometry><material name="lid"/></visual>
  </link>
  <joint name="right_eyelid" type="revolute">
    <parent link="head"/><child link="right_lid"/><origin xyz="0.084 -0.034 0.097"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2" velocity="25" effort="1"/>
  </joint>
  <link name="right_lid">
    <visual><origin xyz="-0.0034 0 0.0036"/><geometry><sphere radius="0.0205"/></geometry><material name="lid"/></visual>
  </link>

  <joint name="jaw" type="revolute">
    <parent link="head"/><child link="chin"/><origin xyz="0 0 0.055"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.3" velocity="6" effort="2"/>
  </joint>
  <link name="chin">
    <visual><origin xyz="0.045 0 -0.035"/><geometry><cylinder radius="0.046" length="0.04"/></geometry><material name="lid"/></visual>
  </link>
</robot>
