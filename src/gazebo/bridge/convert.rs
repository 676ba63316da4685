//! Messages from one side to the other, field for field as ros_gz_bridge fills them in.

use crate::wire::SECOND;
use gz_msgs::image::PixelFormatType;
use gz_msgs::{
    actuators, clock, contact, contacts, entity, header, image, imu, joint_wrench, model,
};
use gz_msgs::{duration, joint_trajectory, joint_trajectory_point};
use gz_msgs::{pointcloud_packed, pose, pose_v, quaternion, time, vector3d, wrench};
use ros_env::actuator_msgs::msg::Actuators;
use ros_env::builtin_interfaces::msg::Time;
use ros_env::geometry_msgs::msg as geometry;
use ros_env::ros_gz_interfaces::msg as ros_gz;
use ros_env::rosgraph_msgs::msg::Clock;
use ros_env::sensor_msgs::msg as sensor;
use ros_env::std_msgs::msg as standard;
use ros_env::tf2_msgs::msg::TFMessage;
use ros_env::trajectory_msgs::msg::{JointTrajectory, JointTrajectoryPoint};

pub fn nanoseconds(time: &time::Time) -> i64 {
    time.sec.saturating_mul(SECOND).saturating_add(time.nsec.into())
}

pub fn actuators(ros: Actuators) -> actuators::Actuators {
    let Actuators { header, position, velocity, normalized } = ros;
    let header = Some(gazebo_header(header)).into();
    actuators::Actuators { header, position, velocity, normalized, ..Default::default() }
}

/// `None` for one with no points: Gazebo's controller reads the first without looking.
pub fn trajectory(ros: JointTrajectory) -> Option<joint_trajectory::JointTrajectory> {
    let point = |point: JointTrajectoryPoint| {
        let JointTrajectoryPoint { positions, velocities, accelerations, effort, time_from_start } =
            point;
        let (sec, nsec) = (time_from_start.sec.into(), time_from_start.nanosec as i32);
        let time_from_start = Some(duration::Duration { sec, nsec, ..Default::default() }).into();
        joint_trajectory_point::JointTrajectoryPoint {
            positions,
            velocities,
            accelerations,
            effort,
            time_from_start,
            ..Default::default()
        }
    };
    (!ros.points.is_empty()).then(|| joint_trajectory::JointTrajectory {
        header: Some(gazebo_header(ros.header)).into(),
        joint_names: ros.joint_names,
        points: ros.points.into_iter().map(point).collect(),
        ..Default::default()
    })
}

fn gazebo_header(header: standard::Header) -> header::Header {
    let (sec, nsec) = (header.stamp.sec.into(), header.stamp.nanosec as i32);
    let frame = header::header::Map {
        key: "frame_id".into(),
        value: vec![header.frame_id],
        ..Default::default()
    };
    let stamp = Some(time::Time { sec, nsec, ..Default::default() }).into();
    header::Header { stamp, data: vec![frame], ..Default::default() }
}

pub fn clock(gazebo: clock::Clock) -> Clock {
    Clock { clock: stamp(&gazebo.sim) }
}

pub fn joint_state(gazebo: model::Model) -> sensor::JointState {
    let axes = || gazebo.joint.iter().map(|joint| &joint.axis1);
    sensor::JointState {
        header: heading(&gazebo.header),
        name: gazebo.joint.iter().map(|joint| joint.name.clone()).collect(),
        position: axes().map(|axis| axis.position).collect(),
        velocity: axes().map(|axis| axis.velocity).collect(),
        effort: axes().map(|axis| axis.force).collect(),
    }
}

pub fn cloud(gazebo: pointcloud_packed::PointCloudPacked) -> sensor::PointCloud2 {
    let fields = gazebo.field.into_iter().map(|field| sensor::PointField {
        name: field.name,
        offset: field.offset,
        // Both list the same types in the same order, but ROS counts from one.
        datatype: field.datatype.enum_value_or_default() as u8 + 1,
        count: field.count,
    });
    sensor::PointCloud2 {
        header: heading(&gazebo.header),
        height: gazebo.height,
        width: gazebo.width,
        fields: fields.collect(),
        is_bigendian: gazebo.is_bigendian,
        point_step: gazebo.point_step,
        row_step: gazebo.row_step,
        data: gazebo.data,
        is_dense: gazebo.is_dense,
    }
}

/// A format that ROS has no name for gives an image with no encoding.
pub fn picture(gazebo: image::Image) -> sensor::Image {
    use PixelFormatType::*;
    let encoding = match gazebo.pixel_format_type.enum_value_or_default() {
        L_INT8 => "mono8",
        L_INT16 => "mono16",
        RGB_INT8 => "rgb8",
        RGBA_INT8 => "rgba8",
        BGRA_INT8 => "bgra8",
        RGB_INT16 => "rgb16",
        BGR_INT8 => "bgr8",
        BGR_INT16 => "bgr16",
        R_FLOAT32 => "32FC1",
        _ => "",
    };
    sensor::Image {
        header: heading(&gazebo.header),
        height: gazebo.height,
        width: gazebo.width,
        encoding: encoding.into(),
        is_bigendian: 0,
        step: gazebo.step,
        data: gazebo.data,
    }
}

/// The covariances are left at zero, which means unknown.
pub fn attitude(gazebo: imu::IMU) -> sensor::Imu {
    sensor::Imu {
        header: heading(&gazebo.header),
        orientation: rotation(&gazebo.orientation),
        angular_velocity: vector(&gazebo.angular_velocity),
        linear_acceleration: vector(&gazebo.linear_acceleration),
        ..Default::default()
    }
}

pub fn pose(gazebo: pose::Pose) -> geometry::PoseStamped {
    let geometry::Vector3 { x, y, z } = vector(&gazebo.position);
    let (position, orientation) = (geometry::Point { x, y, z }, rotation(&gazebo.orientation));
    let pose = geometry::Pose { position, orientation };
    geometry::PoseStamped { header: heading(&gazebo.header), pose }
}

pub fn poses(gazebo: pose_v::Pose_V) -> TFMessage {
    let transform = |pose: &pose::Pose| geometry::TransformStamped {
        header: heading(&pose.header),
        child_frame_id: frame(&pose.header, "child_frame_id"),
        transform: geometry::Transform {
            translation: vector(&pose.position),
            rotation: rotation(&pose.orientation),
        },
    };
    TFMessage { transforms: gazebo.pose.iter().map(transform).collect() }
}

pub fn touches(gazebo: contacts::Contacts) -> ros_gz::Contacts {
    let touch = |contact: &contact::Contact| ros_gz::Contact {
        collision1: party(&contact.collision1),
        collision2: party(&contact.collision2),
        positions: contact.position.iter().map(vector).collect(),
        normals: contact.normal.iter().map(vector).collect(),
        depths: contact.depth.clone(),
        wrenches: contact.wrench.iter().map(loads).collect(),
    };
    let contacts = gazebo.contact.iter().map(touch).collect();
    ros_gz::Contacts { header: heading(&gazebo.header), contacts }
}

fn party(gazebo: &entity::Entity) -> ros_gz::Entity {
    // ROS has the same numbers, but none for the kinds after a joint.
    let known = u8::try_from(gazebo.type_.value()).ok().filter(|&n| n <= ros_gz::Entity::JOINT);
    ros_gz::Entity { id: gazebo.id, name: gazebo.name.clone(), type_: known.unwrap_or_default() }
}

fn loads(gazebo: &joint_wrench::JointWrench) -> ros_gz::JointWrench {
    let load = |on: &wrench::Wrench| geometry::Wrench {
        force: vector(&on.force),
        torque: vector(&on.torque),
    };
    ros_gz::JointWrench {
        header: heading(&gazebo.header),
        body_1_name: standard::String { data: gazebo.body_1_name.clone() },
        body_1_id: standard::UInt32 { data: gazebo.body_1_id },
        body_2_name: standard::String { data: gazebo.body_2_name.clone() },
        body_2_id: standard::UInt32 { data: gazebo.body_2_id },
        body_1_wrench: load(&gazebo.body_1_wrench),
        body_2_wrench: load(&gazebo.body_2_wrench),
    }
}

fn heading(gazebo: &header::Header) -> standard::Header {
    standard::Header { stamp: stamp(&gazebo.stamp), frame_id: frame(gazebo, "frame_id") }
}

/// Gazebo scopes a name with `::`, and ROS with a slash.
fn frame(gazebo: &header::Header, key: &str) -> String {
    let name = gazebo.data.iter().find(|pair| pair.key == key).and_then(|pair| pair.value.first());
    name.map(|name| name.replace("::", "/")).unwrap_or_default()
}

fn stamp(gazebo: &time::Time) -> Time {
    Time { sec: gazebo.sec as i32, nanosec: gazebo.nsec as u32 }
}

fn vector(&vector3d::Vector3d { x, y, z, .. }: &vector3d::Vector3d) -> geometry::Vector3 {
    geometry::Vector3 { x, y, z }
}

fn rotation(gazebo: &quaternion::Quaternion) -> geometry::Quaternion {
    geometry::Quaternion { x: gazebo.x, y: gazebo.y, z: gazebo.z, w: gazebo.w }
}
