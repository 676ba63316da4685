//! The output of a tick.

use super::gait::GaitStatus;
use super::hits::Hit;
use super::sequence::{Cues, Sounds};
use crate::math::{Iso, Vec3};
use crate::rig::Rig;
use crate::route::Errand;
use crate::terrain::{Viewpoint, capsules};

/// What one tick commands.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frame {
    /// Nanoseconds, on the clock of whoever runs the controller.
    pub stamp: i64,
    /// Nanoseconds: a period for each tick so far. Motion keeps this time, which a missed tick holds back.
    pub age: i64,
    /// Of the [base frame](crate::rig::BASE), between the hips.
    pub base_to_odom: Iso,
    /// Of the description's root link.
    pub root_to_odom: Iso,
    /// The root link's velocity, in `odom`.
    pub root_velocity: Vec3,
    /// The same for its rotation.
    pub root_angular_velocity: Vec3,
    /// One value for each of [`Rig::joints`].
    pub positions: Vec<f64>,
    /// Their rates of change, per second.
    pub velocities: Vec<f64>,
    /// The torques or forces that the motors are to add to their own feedback. Zero unless the robot balances.
    pub efforts: Vec<f64>,
    /// Where the base frame really is, as far as the [measurements](crate::Input::Measured) tell.
    pub measured_base_to_odom: Option<Iso>,
    /// What lies behind this command.
    pub status: Status,
    /// Those that sequences fired on this tick.
    pub cues: Cues,
    /// What is to be heard with this command.
    pub sounds: Sounds,
}

/// A commanded ray or hand, and its target, in `odom`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tracking {
    pub target: Vec3,
    /// Where the ray begins, or the hand is.
    pub origin: Vec3,
    /// Along the ray, or the fingers.
    pub direction: Vec3,
    /// The angle between the ray and the line to the target; of a hand, its distance from the target.
    pub error: f64,
    /// The joints cannot put it on the target, or not without a collision.
    pub out_of_reach: bool,
}

/// What the behaviours are doing, and what holds them back.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// `None` without a target.
    pub look: Option<Tracking>,
    /// The same for the aiming axis.
    pub aim: Option<Tracking>,
    /// The same for each hand, by [`Side`](crate::Side).
    pub hands: [Option<Tracking>; 2],
    /// See [`Self::held_back_by`].
    pub(crate) nearest_pair: Option<usize>,
    /// Index of the active aim pose.
    pub aim_pose: Option<usize>,
    /// The body is turning to face a target.
    pub recentering: bool,
    /// A sequence is on its way to its end.
    pub performing: bool,
    /// A sequence that never ends is playing.
    pub looping: bool,
    /// `None` before the first.
    pub last_hit: Option<Hit>,
    /// On a rig without legs, only its `stopped_by` says anything.
    pub gait: GaitStatus,
    /// The IMU is heard but the joints no longer are, which stops the robot as a silent IMU does.
    pub joints_silent: bool,
    /// See [`Self::is_emergency_stopped`].
    pub(crate) is_latched: bool,
    /// For a [`Router`](crate::Router): the walk that it is to plan, and whether it has made itself known.
    pub(crate) errand: Option<Errand>,
    pub(crate) awaits_routes: bool,
    /// Goals that were given up for a commanded velocity or a stop.
    pub cancelled_goals: u64,
    /// Emergency stops that a sequence began.
    pub played_stops: u64,
    /// How often sequences have set or released what each of [`Command::RELEASES`](crate::Command::RELEASES) releases.
    pub played_targets: [u64; 5],
    /// The revision of the terrain snapshot in use.
    pub terrain_revision: u64,
    /// Ticks on which the limiter had to clip a leg joint.
    pub leg_clips: u64,
    /// Inputs that were ignored because a number in them was not finite or not in range.
    pub ignored_inputs: u64,
}

impl Status {
    /// The two links, or the link and the obstacle, that would meet if the robot went further.
    pub fn held_back_by<'a>(&self, rig: &'a Rig) -> Option<[&'a str; 2]> {
        let pair = rig.volume.pairs.get(self.nearest_pair?)?;
        Some(pair.parts.map(|part| &*rig.volume.parts[part].name))
    }

    /// Whether an [emergency stop](crate::Command::EmergencyStop) holds, even where `stopped_by` names a fall.
    pub fn is_emergency_stopped(&self) -> bool {
        self.is_latched
    }
}

impl Frame {
    /// The rig at rest at the origin.
    pub fn new(rig: &Rig) -> Self {
        let velocities = vec![0.0; rig.joints.len()];
        Self {
            positions: rig.rest.clone(),
            efforts: velocities.clone(),
            velocities,
            ..Self::default()
        }
    }

    /// Where the base frame is: as measured where that is known, or else as commanded.
    pub fn actual_base_to_odom(&self) -> Iso {
        self.measured_base_to_odom.unwrap_or(self.base_to_odom)
    }

    /// For a cloud that was taken at this frame, by a sensor with that pose. With `None` the cloud is a
    /// ready-made map, in `odom`. It allocates.
    pub fn viewpoint(&self, rig: &Rig, sensor_to_odom: Option<Iso>) -> Viewpoint {
        Viewpoint {
            cloud_to_odom: sensor_to_odom.unwrap_or_default(),
            sensor: sensor_to_odom.map(|pose| pose.translation.vector),
            robot: self.status.gait.ground,
            body: capsules(
                rig,
                &self.actual_base_to_odom(),
                &self.positions,
                sensor_to_odom.is_none(),
            ),
        }
    }

    /// Copies a frame of the same rig without allocating.
    pub fn copy_from(&mut self, other: &Frame) {
        let mut positions = std::mem::take(&mut self.positions);
        let mut velocities = std::mem::take(&mut self.velocities);
        let mut efforts = std::mem::take(&mut self.efforts);
        efforts.copy_from_slice(&other.efforts);
        positions.copy_from_slice(&other.positions);
        velocities.copy_from_slice(&other.velocities);
        *self = Frame { positions, velocities, efforts, ..*other };
    }
}
