//! What passes between Gazebo and ROS, and ros_gz_bridge's file for it.

/// A pair of types from ros_gz_bridge's list, and the way that limber carries it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Actuators,
    Clock,
    Cloud,
    Contacts,
    #[cfg(feature = "gazebo")]
    Image,
    Imu,
    JointState,
    Pose,
    Poses,
    Trajectory,
}

impl Kind {
    /// The ROS type and the Gazebo type.
    pub fn types(self) -> [&'static str; 2] {
        match self {
            Self::Actuators => ["actuator_msgs/msg/Actuators", "gz.msgs.Actuators"],
            Self::Clock => ["rosgraph_msgs/msg/Clock", "gz.msgs.Clock"],
            Self::Cloud => ["sensor_msgs/msg/PointCloud2", "gz.msgs.PointCloudPacked"],
            Self::Contacts => ["ros_gz_interfaces/msg/Contacts", "gz.msgs.Contacts"],
            #[cfg(feature = "gazebo")]
            Self::Image => ["sensor_msgs/msg/Image", "gz.msgs.Image"],
            Self::Imu => ["sensor_msgs/msg/Imu", "gz.msgs.IMU"],
            Self::JointState => ["sensor_msgs/msg/JointState", "gz.msgs.Model"],
            Self::Pose => ["geometry_msgs/msg/PoseStamped", "gz.msgs.Pose"],
            Self::Poses => ["tf2_msgs/msg/TFMessage", "gz.msgs.Pose_V"],
            Self::Trajectory => ["trajectory_msgs/msg/JointTrajectory", "gz.msgs.JointTrajectory"],
        }
    }

    pub fn is_command(self) -> bool {
        matches!(self, Self::Actuators | Self::Trajectory)
    }

    pub fn direction(self) -> &'static str {
        if self.is_command() { "ROS_TO_GZ" } else { "GZ_TO_ROS" }
    }
}

/// A ROS name with no leading slash follows the bridge's namespace.
#[derive(Debug, Clone, Copy)]
pub struct Topic {
    pub ros: &'static str,
    pub gazebo: &'static str,
    kind: Kind,
}

const fn topic(ros: &'static str, gazebo: &'static str, kind: Kind) -> Topic {
    Topic { ros, gazebo, kind }
}

pub const CLOCK: Topic = topic("/clock", "/world/odom/clock", Kind::Clock);
pub const ACTUATORS: Topic = topic("actuators", "/model/robot/actuators", Kind::Actuators);
pub const TRAJECTORY: Topic =
    topic("joint_trajectory", "/model/robot/joint_trajectory", Kind::Trajectory);
pub const JOINT_STATES: Topic = topic("joint_states", "/model/robot/joints", Kind::JointState);
pub const CONTACTS: Topic = topic("contacts", "/model/robot/contacts", Kind::Contacts);
pub const IMU: Topic = topic("imu", "/model/robot/imu", Kind::Imu);
pub const TRUE_POSES: Topic = topic("true_poses", "/model/robot/pose", Kind::Poses);
pub const TERRAIN: Topic = topic("terrain", "/model/robot/depth/points", Kind::Cloud);
pub const LOOK_TARGET: Topic = topic("look_target", "/model/target/pose", Kind::Pose);
pub const GOAL: Topic = topic("goal_pose", "/model/goal/pose", Kind::Pose);

pub fn bridge_file(topics: &[Topic]) -> String {
    let mut text = String::new();
    for Topic { ros, gazebo, kind } in topics {
        let ([ros_type, gazebo_type], direction) = (kind.types(), kind.direction());
        let entry = |scope: &str| {
            format!(
                "- ros_topic_name: {ros}\n  gz_topic_name: {scope}{gazebo}\n  \
                 ros_type_name: {ros_type}\n  gz_type_name: {gazebo_type}\n  direction: {direction}\n"
            )
        };
        text += &format!("\n{}", entry(""));
        if matches!(kind, Kind::Pose | Kind::Poses) {
            text +=
                &format!("# Gazebo moves that topic here at a reset.\n{}", entry("/world/odom"));
        }
    }
    text
}
