# Only ament_cmake can generate interfaces, so it builds those and then runs cargo.
cmake_minimum_required(VERSION 3.20)
project(limber)

set(LIMBER_CARGO_PROFILE release CACHE STRING "The cargo profile to build with")
set(LIMBER_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/target" CACHE PATH "Where cargo builds")
set(LIMBER_CARGO_ARGUMENTS "" CACHE STRING "More arguments for `cargo build`, with spaces between")
option(LIMBER_GAZEBO "Also build limber's own bridge to Gazebo Harmonic" OFF)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT CARGO)
  message(FATAL_ERROR "cargo was not found. Install Rust with rustup.")
endif()

# Both come with ros_gz_bridge. Without them the node has no `actuators` and no `contacts`.
set(features ros)
find_package(actuator_msgs QUIET)
find_package(ros_gz_interfaces QUIET)
if(actuator_msgs_FOUND AND ros_gz_interfaces_FOUND)
  set(features ros-gz)
  set(optional_packages actuator_msgs ros_gz_interfaces)
endif()

# It comes with ros2_control. Without it the node has no `point_head`.
find_package(control_msgs QUIET)
if(control_msgs_FOUND)
  set(control ,ros-control)
  list(APPEND optional_packages control_msgs)
endif()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)

# Most of the time that these take goes into the same headers, so each is compiled as one file.
foreach(support c cpp fastrtps_c fastrtps_cpp)
  if(TARGET ${PROJECT_NAME}__rosidl_typesupport_${support})
    set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${support} PROPERTIES UNITY_BUILD ON)
  endif()
endforeach()

# The Python bindings export NumPy's include folder, and CMake refuses to export a folder inside the
# sources, which is where the private ROS 2 is kept.
set(python_bindings ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${python_bindings})
  get_target_property(folders ${python_bindings} INTERFACE_INCLUDE_DIRECTORIES)
  if(folders AND Python3_NumPy_INCLUDE_DIRS)
    list(REMOVE_ITEM folders ${Python3_NumPy_INCLUDE_DIRS})
    set_target_properties(${python_bindings} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endif()

# cargo finds bindings and libraries in ament prefixes, and this package is not installed yet. A
# staging prefix stands in for it, and holds bindings for any dependency that came without them.
set(staging "${CMAKE_CURRENT_BINARY_DIR}/rust_prefix")
file(MAKE_DIRECTORY "${staging}/share")
file(CREATE_LINK "${CMAKE_CURRENT_BINARY_DIR}" "${staging}/lib" SYMBOLIC)
string(REPLACE ":" ";" prefixes "$ENV{AMENT_PREFIX_PATH}")
if(CMAKE_INSTALL_PREFIX MATCHES "/${PROJECT_NAME}$")
  # Otherwise sourcing this workspace would change the path, and cargo would build rclrs again.
  list(REMOVE_ITEM prefixes "${CMAKE_INSTALL_PREFIX}")
endif()
list(PREPEND prefixes "${staging}")
list(JOIN prefixes ":" prefix_path)
list(JOIN prefixes "/lib:" library_path)
configure_file(scripts/ros/cargo.in cargo @ONLY)
# ros-env does not look for new packages by itself, but it watches this folder. A file directly in
# `src` would be taken for a module.
file(CONFIGURE OUTPUT "${staging}/share/${PROJECT_NAME}/rust/src/msg/features"
  CONTENT "${features}${control}")
if(LIMBER_GAZEBO)
  if(NOT features STREQUAL ros-gz)
    message(FATAL_ERROR "LIMBER_GAZEBO needs the packages actuator_msgs and ros_gz_interfaces.")
  endif()
  set(features gazebo)
endif()

separate_arguments(cargo_arguments UNIX_COMMAND "${LIMBER_CARGO_ARGUMENTS}")
add_custom_target(limber_cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env "AMENT_PREFIX_PATH=${prefix_path}"
    "${Python3_EXECUTABLE}" scripts/ros/rust_bindings.py "${staging}" limber ${optional_packages}
  COMMAND "${CMAKE_CURRENT_BINARY_DIR}/cargo" build --locked --features "${features}${control}"
    --profile "${LIMBER_CARGO_PROFILE}" ${cargo_arguments}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
add_dependencies(limber_cargo limber__rosidl_generator_c limber__rosidl_typesupport_c)

string(REGEX REPLACE "^dev$" debug profile_folder "${LIMBER_CARGO_PROFILE}")
foreach(destination bin lib/${PROJECT_NAME})
  install(PROGRAMS "${LIMBER_CARGO_TARGET_DIR}/${profile_folder}/limber" DESTINATION ${destination})
endforeach()
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})
if(NOT rosidl_generator_rs_FOUND)
  install(DIRECTORY "${staging}/share/${PROJECT_NAME}/rust" DESTINATION share/${PROJECT_NAME})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
