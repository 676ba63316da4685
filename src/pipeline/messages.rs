//! From an input to the message that would bring it.

use super::Incoming;
use crate::wire::{Header, Impact, PointStamped, Pose, PoseArray, PoseStamped, Quaternion, Twist};
use limber_core::math::{Quat, Vec3, iso, yaw_rotation};
use limber_core::{Input, Side};

impl Incoming {
    /// Its points are taken to be in the header's frame. `None` for one that no topic brings.
    pub fn of(input: &Input, header: Header) -> Option<Self> {
        let stamped = |point: Vec3| PointStamped { header: header.clone(), point: point.into() };
        Some(match *input {
            Input::Look(point) => Self::LookPoint(stamped(point)),
            Input::Aim(point) => Self::AimPoint(stamped(point)),
            Input::Speaker(point) => Self::Speaker(stamped(point)),
            Input::Hand { side, point, rotation } => {
                let any_way = Quaternion { x: 0.0, y: 0.0, z: 0.0, w: 0.0 };
                let pose = Pose {
                    position: point.into(),
                    orientation: rotation.map_or(any_way, Into::into),
                };
                match side {
                    Side::Left => Self::LeftHandTarget(PoseStamped { header, pose }),
                    Side::Right => Self::RightHandTarget(PoseStamped { header, pose }),
                }
            }
            Input::Face(point) => {
                Self::Faces(PoseArray { header, poses: vec![iso(point, Quat::identity()).into()] })
            }
            Input::Goal(goal) => Self::GoalPose(PoseStamped {
                header,
                pose: iso(goal.point, yaw_rotation(goal.yaw)).into(),
            }),
            Input::Impact { source, strength } => Self::Impact(Impact {
                header,
                source: source.into(),
                strength,
                link: String::new(),
            }),
            Input::Velocity(velocity) => Self::CmdVel(Twist {
                linear: velocity.linear.push(0.0).into(),
                angular: (Vec3::z() * velocity.yaw_rate).into(),
            }),
            _ => return None,
        })
    }
}
