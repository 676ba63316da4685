<?xml version="1.0"?>
<package format="3">
  <name>limber</name>
  <version>0.1.0</version>
  <description>Real-time procedural animation for humanoid robots: aim, look, walk and react</description>
  <maintainer email="limber@example.invalid">The limber project</maintainer>
  <license>Apache-2.0</license>

  <!-- Rust is not listed: distributions' packages are too old, so it comes from rustup. -->
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <build_depend>rosidl_adapter</build_depend>

  <!-- What rclrs links and uses. -->
  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>rcl</depend>
  <depend>rcl_action</depend>
  <depend>rcl_interfaces</depend>
  <depend>rosgraph_msgs</depend>

  <depend>diagnostic_msgs</depend>
  <depend>geometry_msgs</depend>
  <depend>nav_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>std_srvs</depend>
  <depend>tf2_msgs</depend>
  <depend>trajectory_msgs</depend>
  <depend>visualization_msgs</depend>

  <!-- Gazebo, ros_gz_bridge, control_msgs, rosbag2 and RViz are optional: each serves one option. -->
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
