<?xml version="1.0"?>
<!-- limber's built-in humanoid: 1.5 m tall, with its hip axes 0.78 m above the soles.
     With every joint at zero it stands straight, and every link has x forward, y left and z up. -->
<robot name="limber_humanoid">
  <material name="shell"><color rgba="0.9 0.91 0.93 1"/></material>
  <material name="joint"><color rgba="0.2 0.23 0.28 1"/></material>
  <material name="accent"><color rgba="0.95 0.45 0.13 1"/></material>
  <material name="white"><color rgba="1 1 1 1"/></material>
  <material name="iris"><color rgba="0.1 0.5 0.75 1"/></material>
  <material name="black"><color rgba="0.03 0.03 0.04 1"/></material>
  <material name="lid"><color rgba="0.62 0.66 0.72 1"/></material>

  <link name="pelvis">
    <inertial><origin xyz="0 0 0.04"/><mass value="5.5"/><inertia ixx="0.0341" iyy="0.0195" izz="0.0381" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.025" rpy="1.5708 0 0"/><geometry><cylinder radius="0.078" length="0.11"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.055 0.025"/><geometry><sphere radius="0.078"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.055 0.025"/><geometry><sphere radius="0.078"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.095"/><geometry><cylinder radius="0.082" length="0.025"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 0.13"/><geometry><cylinder radius="0.068" length="0.06"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><box size="0.15 0.24 0.1"/></geometry></collision>
  </link>

  <!-- Left leg -->
  <joint name="left_hip_yaw" type="revolute">
    <parent link="pelvis"/><child link="left_hip_yaw_link"/><origin xyz="0 0.09 0"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" velocity="14" effort="120"/>
  </joint>
  <link name="left_hip_yaw_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.5"/><inertia ixx="0.000833" iyy="0.000833" izz="0.000833" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_hip_roll" type="revolute">
    <parent link="left_hip_yaw_link"/><child link="left_hip_roll_link"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.6" upper="0.9" velocity="14" effort="200"/>
  </joint>
  <link name="left_hip_roll_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.5"/><inertia ixx="0.000833" iyy="0.000833" izz="0.000833" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_hip_pitch" type="revolute">
    <parent link="left_hip_roll_link"/><child link="left_thigh"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="0.9" velocity="14" effort="200"/>
  </joint>
  <link name="left_thigh">
    <inertial><origin xyz="0 0 -0.155"/><mass value="4.2"/><inertia ixx="0.044" iyy="0.044" izz="0.007" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.06"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><sphere radius="0.06"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.145"/><geometry><cylinder radius="0.06" length="0.11"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.2"/><geometry><sphere radius="0.06"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.26"/><geometry><cylinder radius="0.05" length="0.12"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.055" length="0.34"/></geometry></collision>
  </link>
  <joint name="left_knee" type="revolute">
    <parent link="left_thigh"/><child link="left_shin"/><origin xyz="0 0 -0.36"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2.5" velocity="16" effort="250"/>
  </joint>
  <link name="left_shin">
    <inertial><origin xyz="0 0 -0.15"/><mass value="2.1"/><inertia ixx="0.0202" iyy="0.0202" izz="0.00224" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.05"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.028" length="0.102"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.075"/><geometry><sphere radius="0.046"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.12"/><geometry><cylinder radius="0.046" length="0.09"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.165"/><geometry><sphere radius="0.046"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.245"/><geometry><cylinder radius="0.034" length="0.16"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.16"/><geometry><cylinder radius="0.04" length="0.26"/></geometry></collision>
  </link>
  <joint name="left_ankle_pitch" type="revolute">
    <parent link="left_shin"/><child link="left_ankle"/><origin xyz="0 0 -0.35"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="0.9" velocity="14" effort="150"/>
  </joint>
  <link name="left_ankle">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.036"/></geometry><material name="joint"/></visual>
  </link>
  <joint name="left_ankle_roll" type="revolute">
    <parent link="left_ankle"/><child link="left_foot"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.7" upper="0.7" velocity="14" effort="100"/>
  </joint>
  <link name="left_foot">
    <inertial><origin xyz="0.03 0 -0.045"/><mass value="0.7"/><inertia ixx="0.000729" iyy="0.00297" izz="0.00341" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.04 0 -0.063"/><geometry><box size="0.22 0.1 0.014"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0.027 0 -0.043"/><geometry><box size="0.185 0.092 0.026"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.125 0 -0.048" rpy="1.5708 0 0"/><geometry><cylinder radius="0.02" length="0.092"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.02 0 -0.028" rpy="0 0.25 0"/><geometry><box size="0.1 0.07 0.022"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.04 0 -0.055"/><geometry><box size="0.22 0.1 0.03"/></geometry></collision>
  </link>
  <joint name="left_sole_joint" type="fixed"><parent link="left_foot"/><child link="left_sole"/><origin xyz="0.04 0 -0.07"/></joint>
  <link name="left_sole"/>

  <!-- Right leg -->
  <joint name="right_hip_yaw" type="revolute">
    <parent link="pelvis"/><child link="right_hip_yaw_link"/><origin xyz="0 -0.09 0"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" velocity="14" effort="120"/>
  </joint>
  <link name="right_hip_yaw_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.5"/><inertia ixx="0.000833" iyy="0.000833" izz="0.000833" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_hip_roll" type="revolute">
    <parent link="right_hip_yaw_link"/><child link="right_hip_roll_link"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.9" upper="0.6" velocity="14" effort="200"/>
  </joint>
  <link name="right_hip_roll_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.5"/><inertia ixx="0.000833" iyy="0.000833" izz="0.000833" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_hip_pitch" type="revolute">
    <parent link="right_hip_roll_link"/><child link="right_thigh"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="0.9" velocity="14" effort="200"/>
  </joint>
  <link name="right_thigh">
    <inertial><origin xyz="0 0 -0.155"/><mass value="4.2"/><inertia ixx="0.044" iyy="0.044" izz="0.007" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.06"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><sphere radius="0.06"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.145"/><geometry><cylinder radius="0.06" length="0.11"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.2"/><geometry><sphere radius="0.06"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.26"/><geometry><cylinder radius="0.05" length="0.12"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.055" length="0.34"/></geometry></collision>
  </link>
  <joint name="right_knee" type="revolute">
    <parent link="right_thigh"/><child link="right_shin"/><origin xyz="0 0 -0.36"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2.5" velocity="16" effort="250"/>
  </joint>
  <link name="right_shin">
    <inertial><origin xyz="0 0 -0.15"/><mass value="2.1"/><inertia ixx="0.0202" iyy="0.0202" izz="0.00224" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.05"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.028" length="0.102"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.075"/><geometry><sphere radius="0.046"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.12"/><geometry><cylinder radius="0.046" length="0.09"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.165"/><geometry><sphere radius="0.046"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.245"/><geometry><cylinder radius="0.034" length="0.16"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.16"/><geometry><cylinder radius="0.04" length="0.26"/></geometry></collision>
  </link>
  <joint name="right_ankle_pitch" type="revolute">
    <parent link="right_shin"/><child link="right_ankle"/><origin xyz="0 0 -0.35"/><axis xyz="0 1 0"/>
    <limit lower="-0.9" upper="0.9" velocity="14" effort="150"/>
  </joint>
  <link name="right_ankle">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.036"/></geometry><material name="joint"/></visual>
  </link>
  <joint name="right_ankle_roll" type="revolute">
    <parent link="right_ankle"/><child link="right_foot"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.7" upper="0.7" velocity="14" effort="100"/>
  </joint>
  <link name="right_foot">
    <inertial><origin xyz="0.03 0 -0.045"/><mass value="0.7"/><inertia ixx="0.000729" iyy="0.00297" izz="0.00341" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.04 0 -0.063"/><geometry><box size="0.22 0.1 0.014"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0.027 0 -0.043"/><geometry><box size="0.185 0.092 0.026"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.125 0 -0.048" rpy="1.5708 0 0"/><geometry><cylinder radius="0.02" length="0.092"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.02 0 -0.028" rpy="0 0.25 0"/><geometry><box size="0.1 0.07 0.022"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.04 0 -0.055"/><geometry><box size="0.22 0.1 0.03"/></geometry></collision>
  </link>
  <joint name="right_sole_joint" type="fixed"><parent link="right_foot"/><child link="right_sole"/><origin xyz="0.04 0 -0.07"/></joint>
  <link name="right_sole"/>

  <!-- Spine -->
  <joint name="spine_yaw" type="revolute">
    <parent link="pelvis"/><child link="waist"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-1.4" upper="1.4" velocity="8" effort="120"/>
  </joint>
  <link name="waist">
    <inertial><origin xyz="0 0 0.02"/><mass value="1.8"/><inertia ixx="0.0048" iyy="0.0035" izz="0.00638" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="spine_roll" type="revolute">
    <parent link="waist"/><child link="abdomen"/><origin xyz="0 0 0.05"/><axis xyz="1 0 0"/>
    <limit lower="-0.45" upper="0.45" velocity="8" effort="150"/>
  </joint>
  <link name="abdomen">
    <inertial><origin xyz="0 0 0.02"/><mass value="1.8"/><inertia ixx="0.0048" iyy="0.0035" izz="0.00638" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.072"/></geometry><material name="joint"/></visual>
  </link>
  <joint name="spine_pitch" type="revolute">
    <parent link="abdomen"/><child link="chest"/><origin xyz="0 0 0.03"/><axis xyz="0 1 0"/>
    <limit lower="-0.6" upper="0.9" velocity="8" effort="150"/>
  </joint>
  <link name="chest">
    <inertial><origin xyz="0 0 0.15"/><mass value="11"/><inertia ixx="0.134" iyy="0.0984" izz="0.0885" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.06"/><geometry><sphere radius="0.083"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.035 0.135"/><geometry><cylinder radius="0.083" length="0.09"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.035 0.135"/><geometry><cylinder radius="0.083" length="0.09"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.035 0.09"/><geometry><sphere radius="0.083"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.035 0.09"/><geometry><sphere radius="0.083"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.14"/><geometry><box size="0.166 0.07 0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.2" rpy="1.5708 0 0"/><geometry><cylinder radius="0.088" length="0.11"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.055 0.2"/><geometry><sphere radius="0.088"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.055 0.2"/><geometry><sphere radius="0.088"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.086 0 0.195" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.012"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="-0.09 0 0.17"/><geometry><box size="0.04 0.15 0.16"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.155"/><geometry><box size="0.17 0.24 0.26"/></geometry></collision>
  </link>

  <!-- Neck and head -->
  <joint name="neck_yaw" type="revolute">
    <parent link="chest"/><child link="neck"/><origin xyz="0 0 0.29"/><axis xyz="0 0 1"/>
    <limit lower="-1.3" upper="1.3" velocity="8" effort="15"/>
  </joint>
  <link name="neck">
    <inertial><origin xyz="0 0 0.02"/><mass value="0.3"/><inertia ixx="0.000245" iyy="0.000245" izz="0.000245" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.02"/><geometry><cylinder radius="0.033" length="0.07"/></geometry><material name="joint"/></visual>
  </link>
  <joint name="neck_pitch" type="revolute">
    <parent link="neck"/><child link="neck_pitch_link"/><origin xyz="0 0 0.055"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="0.7" velocity="8" effort="15"/>
  </joint>
  <link name="neck_pitch_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.2"/><inertia ixx="0.000163" iyy="0.000163" izz="0.000163" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.036"/></geometry><material name="joint"/></visual>
  </link>
  <joint name="neck_roll" type="revolute">
    <parent link="neck_pitch_link"/><child link="head"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.35" upper="0.35" velocity="8" effort="15"/>
  </joint>
  <link name="head">
    <inertial><origin xyz="0.005 0 0.085"/><mass value="2.6"/><inertia ixx="0.0119" iyy="0.0126" izz="0.0104" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.097"/><geometry><sphere radius="0.098"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.018 0 0.055"/><geometry><sphere radius="0.072"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.096 0 0.073"/><geometry><sphere radius="0.01"/></geometry><material name="lid"/></visual>
    <visual><origin xyz="0.087 0 0.04"/><geometry><box size="0.008 0.03 0.005"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.084 0.02 0.0425" rpy="0.4 0 0.3"/><geometry><box size="0.008 0.015 0.005"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0.093 0.09" rpy="1.5708 0 0"/><geometry><cylinder radius="0.03" length="0.02"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.083 0.036 0.133" rpy="-0.1 0 0.4"/><geometry><box size="0.008 0.034 0.006"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0.084 -0.02 0.0425" rpy="-0.4 0 -0.3"/><geometry><box size="0.008 0.015 0.005"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 -0.093 0.09" rpy="1.5708 0 0"/><geometry><cylinder radius="0.03" length="0.02"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.083 -0.036 0.133" rpy="0.1 0 -0.4"/><geometry><box size="0.008 0.034 0.006"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.097"/><geometry><sphere radius="0.098"/></geometry></collision>
  </link>

  <!-- The eyes tilt together and pan apart, so they can converge -->
  <joint name="eyes_pitch" type="revolute">
    <parent link="head"/><child link="eyes_pitch_link"/><origin xyz="0.084 0 0.097"/><axis xyz="0 1 0"/>
    <limit lower="-0.5" upper="0.5" velocity="12" effort="1"/>
  </joint>
  <link name="eyes_pitch_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.03"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_eye_yaw" type="revolute">
    <parent link="eyes_pitch_link"/><child link="left_eye"/><origin xyz="0 0.034 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" velocity="12" effort="1"/>
  </joint>
  <link name="left_eye">
    <inertial><origin xyz="0 0 0"/><mass value="0.03"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.02"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0.0078 0 0"/><geometry><sphere radius="0.014"/></geometry><material name="iris"/></visual>
    <visual><origin xyz="0.0146 0 0"/><geometry><sphere radius="0.008"/></geometry><material name="black"/></visual>
  </link>
  <joint name="right_eye_yaw" type="revolute">
    <parent link="eyes_pitch_link"/><child link="right_eye"/><origin xyz="0 -0.034 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.6" upper="0.6" velocity="12" effort="1"/>
  </joint>
  <link name="right_eye">
    <inertial><origin xyz="0 0 0"/><mass value="0.03"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.02"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0.0078 0 0"/><geometry><sphere radius="0.014"/></geometry><material name="iris"/></visual>
    <visual><origin xyz="0.0146 0 0"/><geometry><sphere radius="0.008"/></geometry><material name="black"/></visual>
  </link>
  <joint name="left_eyelid" type="revolute">
    <parent link="head"/><child link="left_lid"/><origin xyz="0.084 0.034 0.097"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2" velocity="25" effort="1"/>
  </joint>
  <link name="left_lid">
    <inertial><origin xyz="0 0 0"/><mass value="0.02"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0034 0 0.0036"/><geometry><sphere radius="0.0205"/></geometry><material name="lid"/></visual>
  </link>
  <joint name="right_eyelid" type="revolute">
    <parent link="head"/><child link="right_lid"/><origin xyz="0.084 -0.034 0.097"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="2" velocity="25" effort="1"/>
  </joint>
  <link name="right_lid">
    <inertial><origin xyz="0 0 0"/><mass value="0.02"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0034 0 0.0036"/><geometry><sphere radius="0.0205"/></geometry><material name="lid"/></visual>
  </link>

  <!-- Left arm -->
  <joint name="left_shoulder_pitch" type="revolute">
    <parent link="chest"/><child link="left_shoulder_pitch_link"/><origin xyz="0 0.175 0.24"/><axis xyz="0 1 0"/>
    <limit lower="-3.3" upper="1.3" velocity="10" effort="60"/>
  </joint>
  <link name="left_shoulder_pitch_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.048"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0.012 0"/><geometry><sphere radius="0.046"/></geometry><material name="accent"/></visual>
  </link>
  <joint name="left_shoulder_roll" type="revolute">
    <parent link="left_shoulder_pitch_link"/><child link="left_shoulder_roll_link"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.5" upper="2.8" velocity="10" effort="60"/>
  </joint>
  <link name="left_shoulder_roll_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.2"/><inertia ixx="0.000163" iyy="0.000163" izz="0.000163" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_shoulder_yaw" type="revolute">
    <parent link="left_shoulder_roll_link"/><child link="left_upper_arm"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.8" upper="1.8" velocity="10" effort="40"/>
  </joint>
  <link name="left_upper_arm">
    <inertial><origin xyz="0 0 -0.12"/><mass value="1.0"/><inertia ixx="0.00562" iyy="0.00562" izz="0.000817" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.115"/><geometry><cylinder radius="0.036" length="0.17"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.2"/><geometry><sphere radius="0.036"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.135"/><geometry><cylinder radius="0.036" length="0.19"/></geometry></collision>
  </link>
  <joint name="left_elbow" type="revolute">
    <parent link="left_upper_arm"/><child link="left_forearm"/><origin xyz="0 0 -0.26"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="0" velocity="10" effort="40"/>
  </joint>
  <link name="left_forearm">
    <inertial><origin xyz="0 0 -0.095"/><mass value="0.7"/><inertia ixx="0.00278" iyy="0.00278" izz="0.00042" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.034"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 -0.05"/><geometry><sphere radius="0.032"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><cylinder radius="0.032" length="0.08"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.13"/><geometry><sphere radius="0.032"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.165"/><geometry><cylinder radius="0.025" length="0.07"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.195"/><geometry><cylinder radius="0.027" length="0.012"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0 0 -0.115"/><geometry><cylinder radius="0.03" length="0.17"/></geometry></collision>
  </link>
  <joint name="left_wrist" type="revolute">
    <parent link="left_forearm"/><child link="left_hand"/><origin xyz="0 0 -0.22"/><axis xyz="0 0 1"/>
    <limit lower="-1.6" upper="1.6" velocity="10" effort="10"/>
  </joint>
  <link name="left_hand">
    <inertial><origin xyz="0 0 -0.05"/><mass value="0.3"/><inertia ixx="0.000445" iyy="0.000545" izz="0.000145" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.022"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 -0.045"/><geometry><box size="0.064 0.024 0.065"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.024 0 -0.104"/><geometry><cylinder radius="0.0075" length="0.058"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0.008 0 -0.107"/><geometry><cylinder radius="0.0075" length="0.064"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="-0.008 0 -0.104"/><geometry><cylinder radius="0.0075" length="0.058"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="-0.024 0 -0.098"/><geometry><cylinder radius="0.0075" length="0.046"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0.043 -0.006 -0.05" rpy="0 -0.55 0"/><geometry><cylinder radius="0.0085" length="0.055"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.064 0.026 0.12"/></geometry></collision>
  </link>

  <!-- Right arm -->
  <joint name="right_shoulder_pitch" type="revolute">
    <parent link="chest"/><child link="right_shoulder_pitch_link"/><origin xyz="0 -0.175 0.24"/><axis xyz="0 1 0"/>
    <limit lower="-3.3" upper="1.3" velocity="10" effort="60"/>
  </joint>
  <link name="right_shoulder_pitch_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.3"/><inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.048"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 -0.012 0"/><geometry><sphere radius="0.046"/></geometry><material name="accent"/></visual>
  </link>
  <joint name="right_shoulder_roll" type="revolute">
    <parent link="right_shoulder_pitch_link"/><child link="right_shoulder_roll_link"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-2.8" upper="0.5" velocity="10" effort="60"/>
  </joint>
  <link name="right_shoulder_roll_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.2"/><inertia ixx="0.000163" iyy="0.000163" izz="0.000163" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_shoulder_yaw" type="revolute">
    <parent link="right_shoulder_roll_link"/><child link="right_upper_arm"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.8" upper="1.8" velocity="10" effort="40"/>
  </joint>
  <link name="right_upper_arm">
    <inertial><origin xyz="0 0 -0.12"/><mass value="1.0"/><inertia ixx="0.00562" iyy="0.00562" izz="0.000817" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.115"/><geometry><cylinder radius="0.036" length="0.17"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.2"/><geometry><sphere radius="0.036"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.135"/><geometry><cylinder radius="0.036" length="0.19"/></geometry></collision>
  </link>
  <joint name="right_elbow" type="revolute">
    <parent link="right_upper_arm"/><child link="right_forearm"/><origin xyz="0 0 -0.26"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="0" velocity="10" effort="40"/>
  </joint>
  <link name="right_forearm">
    <inertial><origin xyz="0 0 -0.095"/><mass value="0.7"/><inertia ixx="0.00278" iyy="0.00278" izz="0.00042" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.034"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 -0.05"/><geometry><sphere radius="0.032"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><cylinder radius="0.032" length="0.08"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.13"/><geometry><sphere radius="0.032"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.165"/><geometry><cylinder radius="0.025" length="0.07"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.195"/><geometry><cylinder radius="0.027" length="0.012"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0 0 -0.115"/><geometry><cylinder radius="0.03" length="0.17"/></geometry></collision>
  </link>
  <joint name="right_wrist" type="revolute">
    <parent link="right_forearm"/><child link="right_hand"/><origin xyz="0 0 -0.22"/><axis xyz="0 0 1"/>
    <limit lower="-1.6" upper="1.6" velocity="10" effort="10"/>
  </joint>
  <link name="right_hand">
    <inertial><origin xyz="0 0 -0.05"/><mass value="0.3"/><inertia ixx="0.000445" iyy="0.000545" izz="0.000145" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.022"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 0 -0.045"/><geometry><box size="0.064 0.024 0.065"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.024 0 -0.104"/><geometry><cylinder radius="0.0075" length="0.058"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0.008 0 -0.107"/><geometry><cylinder radius="0.0075" length="0.064"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="-0.008 0 -0.104"/><geometry><cylinder radius="0.0075" length="0.058"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="-0.024 0 -0.098"/><geometry><cylinder radius="0.0075" length="0.046"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0.043 0.006 -0.05" rpy="0 -0.55 0"/><geometry><cylinder radius="0.0085" length="0.055"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 -0.07"/><geometry><box size="0.064 0.026 0.12"/></geometry></collision>
  </link>
</robot>
