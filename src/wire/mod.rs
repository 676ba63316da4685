//! ROS message shapes as plain Rust.
//!
//! Fields have the names and the order of the ROS 2 Jazzy definitions, because CDR has no field tags.

mod audio;
mod cdr;
mod cloud;
mod contacts;
mod geometry;
mod schema;
mod standard;
#[cfg(test)]
mod tests;

pub use audio::*;
pub use cdr::*;
pub use cloud::*;
pub use contacts::*;
pub use geometry::*;
pub use schema::*;
pub use standard::*;

/// A type that is sent on a topic.
pub trait Message: serde::Serialize {
    /// The three-part name, `package/msg/Type`.
    const TYPE: &'static str;
}

macro_rules! message_types {
    ($($rust:ty = $name:literal,)*) => {
        $(impl Message for $rust {
            const TYPE: &'static str = $name;
        })*
    };
}

message_types! {
    AudioData = "audio_common_msgs/msg/AudioData",
    AudioInfo = "audio_common_msgs/msg/AudioInfo",
    Contacts = "ros_gz_interfaces/msg/Contacts",
    DiagnosticArray = "diagnostic_msgs/msg/DiagnosticArray",
    IdsList = "hri_msgs/msg/IdsList",
    Int16MultiArray = "std_msgs/msg/Int16MultiArray",
    JointState<'_> = "sensor_msgs/msg/JointState",
    MarkerArray = "visualization_msgs/msg/MarkerArray",
    Odometry = "nav_msgs/msg/Odometry",
    PointCloud2<'_> = "sensor_msgs/msg/PointCloud2",
    Status = "limber/msg/Status",
    Text = "std_msgs/msg/String",
    TfMessage = "tf2_msgs/msg/TFMessage",
    Twist = "geometry_msgs/msg/Twist",
    UInt8MultiArray = "std_msgs/msg/UInt8MultiArray",
}

/// One that the node can subscribe to.
#[cfg(feature = "ros")]
pub trait Live: From<Self::Ros> + 'static {
    type Ros: rclrs::MessageIDL;
}

/// Declares types that limber only reads: for bags, scenarios and the node. Fields at the end of a
/// definition may be left out, and one after a `;` is a list.
macro_rules! messages {
    ($($(#[$about:meta])* $name:ident = $package:ident / $ros:ident { $($field:ident: $type:ty),* $(; $list:ident: [$item:ty])? })*) => {$(
        $(#[$about])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $(pub $field: $type,)*
            $(pub $list: Vec<$item>,)?
        }

        impl $crate::wire::Message for $name {
            const TYPE: &'static str = concat!(stringify!($package), "/msg/", stringify!($ros));
        }

        #[cfg(feature = "ros")]
        impl $crate::wire::Live for $name {
            type Ros = ros_env::$package::msg::$ros;
        }

        #[cfg(feature = "ros")]
        impl From<ros_env::$package::msg::$ros> for $name {
            fn from(message: ros_env::$package::msg::$ros) -> Self {
                Self {
                    $($field: message.$field.into(),)*
                    $($list: message.$list.into_iter().map(Into::into).collect(),)?
                }
            }
        }
    )*};
}

#[allow(unused_imports, reason = "for a new type that is declared beside its input")]
pub(crate) use messages;

messages! {
    Flag = std_msgs/Bool { data: bool }
    Impact = limber/Impact { header: Header, source: Vector3, strength: f64, link: String }
    /// A covariance begins with −1 where its quantity is not measured.
    Imu = sensor_msgs/Imu {
        header: Header,
        orientation: Quaternion,
        orientation_covariance: [f64; 9],
        angular_velocity: Vector3,
        angular_velocity_covariance: [f64; 9],
        linear_acceleration: Vector3,
        linear_acceleration_covariance: [f64; 9]
    }
    PointStamped = geometry_msgs/PointStamped { header: Header, point: Vector3 }
    PoseArray = geometry_msgs/PoseArray { header: Header; poses: [Pose] }
    PoseStamped = geometry_msgs/PoseStamped { header: Header, pose: Pose }
    TwistStamped = geometry_msgs/TwistStamped { header: Header, twist: Twist }
    WrenchStamped = geometry_msgs/WrenchStamped { header: Header, wrench: Wrench }
}
