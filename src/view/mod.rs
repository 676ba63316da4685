//! A bag, or a running robot, as one self-contained HTML page. Its sources are in web/.

mod activity;
mod column;
mod figure;
mod footsteps;
mod live;
mod meshes;
mod page;
mod relief;
mod robot;
mod shape;
mod track;

pub use live::{live_html, pack_frame, pack_terrain};

use crate::pipeline::topics;
use crate::wire::{
    self, JointState, MarkerArray, Message, Odometry, PointCloud2, Status, Text, TfMessage,
};
use activity::Activity;
use footsteps::Footsteps;
use limber_core::retarget::STICKS;
use limber_core::rig::JointId;
use limber_core::{Rig, Vec3};
use limber_io::mesh::MeshFinder;
use relief::Relief;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::error::Error;
use track::Track;

/// The topics that a page is made from, besides the robot's description.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    JointCommands,
    Tf,
    Odometry,
    Status,
    Footsteps,
    TerrainMap,
    Cue,
}

impl Source {
    /// `name` is relative to the node's namespace.
    pub fn of(name: &str, type_name: &str) -> Option<Self> {
        match (name, type_name) {
            (topics::JOINT_COMMANDS, JointState::TYPE) => Some(Self::JointCommands),
            (topics::TF, TfMessage::TYPE) => Some(Self::Tf),
            (topics::ODOMETRY, Odometry::TYPE) => Some(Self::Odometry),
            (topics::STATUS, Status::TYPE) => Some(Self::Status),
            (topics::FOOTSTEPS, MarkerArray::TYPE) => Some(Self::Footsteps),
            (topics::TERRAIN_MAP | topics::TERRAIN_UPDATES, PointCloud2::TYPE) => {
                Some(Self::TerrainMap)
            }
            (topics::CUE, Text::TYPE) => Some(Self::Cue),
            _ => None,
        }
    }
}

/// Takes a bag's messages in time order, and keeps what the page needs of them.
pub struct Recording {
    /// At first it finds none: a bag names no folder.
    pub meshes: MeshFinder,
    /// What was heard, as `Sound` in web/src/data.ts has it.
    pub sounds: Value,
    /// A run to compare it with, as [`Self::pack`] gives it.
    pub other: Value,
    pub rig: Rig,
    joint_ids: HashMap<String, JointId>,
    /// The frame that the status is in.
    odom: String,
    positions: Track,
    root: Track,
    /// The points of an animation's stick figure.
    source: Track,
    activity: Activity,
    footsteps: Footsteps,
    relief: Relief,
}

impl Recording {
    pub fn new(rig: Rig) -> Self {
        Self {
            meshes: MeshFinder::sealed(Default::default()),
            sounds: json!([]),
            other: Value::Null,
            joint_ids: rig.joints.iter().map(|joint| joint.name.clone()).zip(0..).collect(),
            odom: String::new(),
            positions: Track::default(),
            root: Track::default(),
            source: Track::default(),
            activity: Activity::default(),
            footsteps: Footsteps::default(),
            relief: Relief::new(rig.anatomy.scale),
            rig,
        }
    }

    /// `time` is in nanoseconds, and `cdr` the message as a bag holds it.
    pub fn add(&mut self, source: Source, time: i64, cdr: &[u8]) -> Result<(), Box<dyn Error>> {
        match source {
            Source::JointCommands => self.add_commands(time, &wire::decode(cdr)?),
            Source::Tf => self.add_transforms(time, &wire::decode(cdr)?),
            Source::Odometry => self.add_root(time, &wire::decode::<Odometry>(cdr)?.pose),
            Source::Status => {
                let status = Status::decode(cdr)?;
                self.activity.add(time, &status);
                self.odom = status.header.frame_id;
            }
            Source::Footsteps => self.footsteps.add(time, &wire::decode(cdr)?),
            Source::Cue => self.activity.add_cue(time, &wire::decode::<Text>(cdr)?.data),
            Source::TerrainMap => {
                let cloud: PointCloud2 = wire::decode(cdr)?;
                cloud.points()?.iter().for_each(|point| self.relief.add(point.into()));
            }
        }
        Ok(())
    }

    /// Where the points of [`STICKS`] are at `time`, in `odom`.
    pub fn add_source(&mut self, time: i64, points: &[Vec3]) {
        self.source.push(time, points.iter().flatten().copied().collect());
    }

    /// A joint that the message leaves out stays where it was.
    fn add_commands(&mut self, time: i64, commands: &JointState) {
        let mut positions = self.positions.last_values().unwrap_or(&self.rig.rest).to_vec();
        let mut moves_any = false;
        for (name, &position) in commands.name.iter().zip(commands.position.iter()) {
            if let Some(&joint) = self.joint_ids.get(name) {
                positions[joint] = position;
                moves_any = true;
            }
        }
        if moves_any {
            self.positions.push(time, positions);
        }
    }

    fn add_transforms(&mut self, time: i64, message: &TfMessage) {
        let root = &self.rig.links[self.rig.root].name;
        // Behind a frame prefix, only its parent tells it from another robot's.
        let ours = message.transforms.iter().find(|tf| {
            let Some(prefix) = tf.child_frame_id.strip_suffix(root) else { return false };
            let is_prefix = prefix.ends_with('/') || self.odom.starts_with(prefix);
            prefix.is_empty() || is_prefix && tf.header.frame_id == self.odom
        });
        ours.inspect(|tf| self.add_root(time, &tf.transform));
    }

    fn add_root(&mut self, time: i64, pose: &wire::Pose) {
        let mut pose = numbers(pose);
        // q and −q are one rotation, but the page interpolates between rows.
        let agreement = |last: &[f64]| (3..7).map(|i| last[i] * pose[i]).sum::<f64>();
        if self.root.last_values().is_some_and(|last| agreement(last) < 0.0) {
            pose[3..].iter_mut().for_each(|part| *part = -*part);
        }
        self.root.push(time, pose.to_vec());
    }

    pub fn html(&self, bag_name: &str) -> Option<String> {
        self.pack(bag_name).map(|packed| page::html(&packed))
    }

    /// `None` if no message commanded a joint of this robot.
    pub fn pack(&self, bag_name: &str) -> Option<Value> {
        let (start, end) = self.positions.span()?;
        // What web/src/data.ts describes. Times are seconds from the first command.
        let mut packed = json!({
            "bag_name": bag_name,
            "robot_name": self.rig.name,
            "duration": track::seconds(start, end),
            "robot": robot::pack(&self.rig, &self.meshes, &self.positions),
            "positions": self.positions.pack(start),
            "root": self.root.pack(start),
            "source": self.source.pack(start),
            "sounds": self.sounds,
            "other": self.other,
            "sticks": STICKS,
            "footsteps": self.footsteps.pack(start),
            "terrain": self.relief.pack(),
        });
        self.activity.pack(start, &mut packed);
        Some(packed)
    }
}

/// Position, then the quaternion as x, y, z, w.
fn numbers(wire::Pose { position, orientation }: &wire::Pose) -> [f64; 7] {
    [position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w]
}

fn coordinates(point: &wire::Vector3) -> [f64; 3] {
    [point.x, point.y, point.z]
}
