<?xml version="1.0" encoding="utf-8"?>
<robot name="gripper">
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="base"/>
  <link name="arm">
    <inertial>
      <origin xyz="0.4 0.1 0.05" rpy="0.3 -0.2 0.5"/>
      <mass value="2"/>
      <inertia ixx="0.02" ixy="0.001" ixz="-0.002" iyy="0.05" iyz="0.003" izz="0.06"/>
    </inertial>
    <visual>
      <origin xyz="0.4 0.1 0" rpy="0.1 1.2 0.3"/>
      <geometry><cylinder radius="0.05" length="0.8"/></geometry>
      <material name="red"/>
    </visual>
  </link>
  <link name="left.finger">
    <inertial>
      <origin xyz="0.1 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="1e-4" ixy="0" ixz="0" iyy="1e-3" iyz="0" izz="1e-3"/>
    </inertial>
    <visual>
      <geometry><mesh filename="package://gripper/meshes/finger.stl" scale="0.001 0.002 0.003"/></geometry>
    </visual>
  </link>
  <link name="thumb">
    <inertial>
      <mass value="0.1"/>
      <inertia ixx="1e-4" ixy="0" ixz="0" iyy="1e-4" iyz="0" izz="1e-4"/>
    </inertial>
  </link>
  <joint name="shoulder" type="continuous">
    <parent link="base"/>
    <child link="arm"/>
    <origin xyz="0 0.2 1" rpy="0.4 0 0.7"/>
    <axis xyz="0 1 0"/>
    <dynamics damping="0.05"/>
  </joint>
  <joint name="knuckle" type="revolute">
    <parent link="arm"/>
    <child link="left.finger"/>
    <origin xyz="0.8 0 0" rpy="0 1.5707963267948966 0"/>
    <axis xyz="0 0 -1"/>
    <limit lower="-1" upper="1.5" effort="5" velocity="2"/>
    <dynamics damping="0.01" friction="0.02"/>
  </joint>
  <joint name="thumb" type="prismatic">
    <parent link="arm"/>
    <child link="thumb"/>
    <origin xyz="0.8 -0.1 0"/>
    <limit lower="0" upper="0" effort="5" velocity="2"/>
    <mimic joint="knuckle" multiplier="-0.1" offset="0.03"/>
  </joint>
</robot>
