# Builds the folder named by PACKAGE as an interface package. These have no wheel, so the private
# ROS 2 gets the messages that limber uses, with the fields of Jazzy's own.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE})

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES geometry_msgs std_msgs)
# Most of the time that these take goes into the same headers, so each is compiled as one file.
foreach(support c cpp fastrtps_c fastrtps_cpp)
  if(TARGET ${PROJECT_NAME}__rosidl_typesupport_${support})
    set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${support} PROPERTIES UNITY_BUILD ON)
  endif()
endforeach()
ament_package()
