//! Between the middleware's messages and `wire`'s, which the pipeline shares with replay.

use crate::wire;
use limber_core::math::{Vec3, iso, yaw_rotation};
use ros_env::builtin_interfaces::msg as builtin;
use ros_env::diagnostic_msgs::msg as diagnostic;
use ros_env::geometry_msgs::msg as geometry;
use ros_env::limber::msg as limber;
use ros_env::nav_msgs::msg as nav;
use ros_env::sensor_msgs::msg as sensor;
use ros_env::std_msgs::msg as standard;
use ros_env::tf2_msgs::msg as tf2;
use ros_env::visualization_msgs::msg as visualization;

/// `From`, for types whose fields have the same names. The fields after a `;` are lists, and `..`
/// gives the rest.
macro_rules! convert {
    ($($from:ty => $to:ty { $($field:ident),* $(; $($list:ident),*)? $(..$rest:expr)? })*) => {$(
        impl From<$from> for $to {
            fn from(message: $from) -> Self {
                Self {
                    $($field: message.$field.into(),)*
                    $($($list: list(message.$list),)*)?
                    $(..$rest)?
                }
            }
        }
    )*};
}

macro_rules! convert_both_ways {
    ($($one:ty = $other:ty { $($fields:tt)* })*) => {
        convert! { $($one => $other { $($fields)* } $other => $one { $($fields)* })* }
    };
}

fn list<T>(items: Vec<impl Into<T>>) -> Vec<T> {
    items.into_iter().map(Into::into).collect()
}

convert_both_ways! {
    wire::Time = builtin::Time { sec, nanosec }
    wire::Header = standard::Header { stamp, frame_id }
    wire::Vector3 = geometry::Vector3 { x, y, z }
    wire::Vector3 = geometry::Point { x, y, z }
    wire::Quaternion = geometry::Quaternion { x, y, z, w }
    wire::Pose = geometry::Pose { position, orientation }
    wire::Twist = geometry::Twist { linear, angular }
    wire::TransformStamped = geometry::TransformStamped { header, child_frame_id, transform }
    wire::TfMessage = tf2::TFMessage { ; transforms }
}

convert! {
    geometry::Wrench => wire::Wrench { force, torque }
    sensor::JointState => wire::JointState<'static> { header, name, position, velocity, effort }

    wire::Time => builtin::Duration { sec, nanosec }
    wire::Color => standard::ColorRGBA { r, g, b, a }
    wire::JointState<'_> => sensor::JointState { header, name, position, velocity, effort }
    wire::PointField => sensor::PointField { name, offset, datatype, count }
    wire::PointCloud2<'_> => sensor::PointCloud2 {
        header, height, width, is_bigendian, point_step, row_step, data, is_dense; fields
    }
    wire::Marker => visualization::Marker {
        header, ns, id, type_, action, pose, scale, color, lifetime, frame_locked; points
        ..Default::default()
    }
    wire::MarkerArray => visualization::MarkerArray { ; markers }
    wire::KeyValue => diagnostic::KeyValue { key, value }
    wire::DiagnosticStatus => diagnostic::DiagnosticStatus { level, name, message, hardware_id; values }
    wire::DiagnosticArray => diagnostic::DiagnosticArray { header; status }
    wire::Tracking => limber::Tracking { active, target, origin, direction, error, out_of_reach }
    wire::Status => limber::Status {
        header, look, aim, aim_pose, recentering, gait, gait_phase, contacts, ground, velocity,
        speed_capped, has_goal, stop_reason, steps, hits, last_hit_side, last_hit_source,
        last_hit_strength, terrain_revision, leg_clips, left_hand, right_hand, held_back_by
    }
}

impl wire::Live for wire::Twist {
    type Ros = geometry::Twist;
}

impl wire::Live for wire::TfMessage {
    type Ros = tf2::TFMessage;
}

impl wire::Live for wire::JointState<'static> {
    type Ros = sensor::JointState;
}

impl From<geometry::Transform> for wire::Pose {
    fn from(transform: geometry::Transform) -> Self {
        Self { position: transform.translation.into(), orientation: transform.rotation.into() }
    }
}

impl From<wire::Pose> for geometry::Transform {
    fn from(pose: wire::Pose) -> Self {
        Self { translation: pose.position.into(), rotation: pose.orientation.into() }
    }
}

/// Each pose faces along it.
pub fn path(header: wire::Header, points: &[Vec3]) -> nav::Path {
    let pose = |(index, point): (usize, &Vec3)| {
        let way = points[(index + 1).min(points.len() - 1)] - points[index.saturating_sub(1)];
        let pose = wire::Pose::from(iso(*point, yaw_rotation(way.y.atan2(way.x))));
        geometry::PoseStamped { header: header.clone().into(), pose: pose.into() }
    };
    nav::Path { poses: points.iter().enumerate().map(pose).collect(), header: header.into() }
}

impl From<wire::Odometry> for nav::Odometry {
    fn from(odometry: wire::Odometry) -> Self {
        let flat = |rows: [[f64; 6]; 6]| std::array::from_fn(|index| rows[index / 6][index % 6]);
        Self {
            header: odometry.header.into(),
            child_frame_id: odometry.child_frame_id,
            pose: geometry::PoseWithCovariance {
                pose: odometry.pose.into(),
                covariance: flat(odometry.pose_covariance),
            },
            twist: geometry::TwistWithCovariance {
                twist: odometry.twist.into(),
                covariance: flat(odometry.twist_covariance),
            },
        }
    }
}

#[cfg(feature = "ros-gz")]
mod contacts {
    use super::{list, wire};
    use ros_env::ros_gz_interfaces::msg as gz;

    convert! {
        gz::Entity => wire::Entity { id, name, type_ }
        gz::Contact => wire::Contact { collision1, collision2, depths; positions, normals, wrenches }
        gz::Contacts => wire::Contacts { header; contacts }
    }

    impl wire::Live for wire::Contacts {
        type Ros = gz::Contacts;
    }

    impl From<gz::JointWrench> for wire::JointWrench {
        fn from(wrench: gz::JointWrench) -> Self {
            Self {
                header: wrench.header.into(),
                body_1_name: wrench.body_1_name.data,
                body_1_id: wrench.body_1_id.data,
                body_2_name: wrench.body_2_name.data,
                body_2_id: wrench.body_2_id.data,
                body_1_wrench: wrench.body_1_wrench.into(),
                body_2_wrench: wrench.body_2_wrench.into(),
            }
        }
    }
}

/// The points stay in the middleware's buffer.
impl<'a> From<&'a sensor::rmw::PointCloud2> for wire::PointCloud2<'a> {
    fn from(cloud: &'a sensor::rmw::PointCloud2) -> Self {
        let field = |field: &sensor::rmw::PointField| wire::PointField {
            name: field.name.to_string(),
            offset: field.offset,
            datatype: field.datatype,
            count: field.count,
        };
        let stamp = wire::Time { sec: cloud.header.stamp.sec, nanosec: cloud.header.stamp.nanosec };
        Self {
            header: wire::Header { stamp, frame_id: cloud.header.frame_id.to_string() },
            height: cloud.height,
            width: cloud.width,
            fields: cloud.fields.iter().map(field).collect(),
            is_bigendian: cloud.is_bigendian,
            point_step: cloud.point_step,
            row_step: cloud.row_step,
            data: cloud.data.as_slice().into(),
            is_dense: cloud.is_dense,
        }
    }
}
