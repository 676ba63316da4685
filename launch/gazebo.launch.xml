<?xml version="1.0"?>
<!-- A humanoid in Gazebo: makes its world, and starts the simulator, a bridge and the node. -->
<launch>
  <arg name="robot" default="builtin" description="A URDF, xacro or rig file"/>
  <arg name="folder" default="limber-gazebo" description="Where the world is written"/>
  <arg name="options" default="" description="More arguments for `limber gazebo`"/>
  <arg name="bridge" default="ros_gz_bridge" description="Which bridge to start">
    <choice value="ros_gz_bridge"/>
    <choice value="limber"/>
  </arg>
  <arg name="gui" default="true" description="Show Gazebo's window"/>
  <arg name="rviz" default="false" description="Start RViz"/>
  <arg name="parameters" default="$(find-pkg-share limber)/config/parameters.yaml"
       description="The node's parameters; those that the world needs win"/>

  <!-- A substitution is done before anything below it starts, and a failure ends the launch. -->
  <let name="written"
       value="$(command '&quot;$(exec-in-pkg limber limber)&quot; gazebo --robot &quot;$(var robot)&quot; --out &quot;$(var folder)&quot; $(var options)' warn)"/>

  <!-- Where cores are short, Gazebo gives way: time then slows, and the commands are not late. -->
  <executable if="$(var gui)" cmd="gz sim -r $(var folder)/world.sdf" name="gazebo"
              launch-prefix="nice" output="screen" on_exit="shutdown"/>
  <executable unless="$(var gui)" cmd="gz sim -r -s --headless-rendering $(var folder)/world.sdf"
              name="gazebo" launch-prefix="nice" output="screen" on_exit="shutdown"/>

  <node if="$(equals $(var bridge) ros_gz_bridge)" pkg="ros_gz_bridge" exec="parameter_bridge"
        output="screen" on_exit="shutdown">
    <param name="config_file" value="$(var folder)/bridge.yaml" type="str"/>
  </node>
  <node if="$(equals $(var bridge) limber)" pkg="limber" exec="limber"
        args="gazebo bridge $(var folder)/bridge.yaml" output="screen"
        on_exit="shutdown"/>

  <node pkg="limber" exec="limber" args="node" output="screen" on_exit="shutdown">
    <param from="$(var parameters)"/>
    <param from="$(var folder)/parameters.yaml"/>
    <param name="publish_links" value="true"/>
  </node>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share limber)/config/limber.rviz">
    <param name="use_sim_time" value="true"/>
  </node>
</launch>
