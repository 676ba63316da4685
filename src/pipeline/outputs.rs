//! Frames to the messages that go out.

use super::FrameNames;
use super::links::{FOOTPRINT, footprint_to_odom};
use crate::wire::{
    self, Color, Header, JointState, Marker, MarkerArray, Odometry, SECOND, TfMessage, Time,
    TransformStamped, Twist,
};
use limber_core as motion;
use limber_core::math::{Iso, Vec3};
use limber_core::rig::{LEFT, LinkId};
use limber_core::terrain::Terrain;
use limber_core::{Footstep, Frame, GaitMode, Rig};
use std::collections::HashSet;
use std::sync::Arc;

/// The longest time between two `status` messages.
const STATUS_PERIOD: i64 = SECOND / 50;
/// The least time between two revisions of one footstep.
const REVISION_PERIOD: i64 = SECOND / 20;
const MARKER_LIFETIME: i64 = 10 * SECOND;
/// The most messages for one cue on one tick.
const MAX_CUE_REPEATS: u64 = 1000;
const MAX_MAP_POINTS: usize = 250_000;

/// Give `status` and `footsteps` every frame: each returns a message only when one is due.
pub struct Outputs {
    rig: Arc<Rig>,
    names: FrameNames,
    /// `None` where the URDF has a link of that name, whose transform is robot_state_publisher's.
    footprint: Option<String>,
    joint_names: Vec<String>,
    last_status: Option<(i64, motion::Status)>,
    last_footstep: Option<(i64, Footstep)>,
}

impl Outputs {
    pub fn new(rig: Arc<Rig>) -> Self {
        Self::with_names(rig, FrameNames::default())
    }

    pub fn with_names(rig: Arc<Rig>, names: FrameNames) -> Self {
        let is_link = rig.links.iter().any(|link| link.name.trim_start_matches('/') == FOOTPRINT);
        let footprint = (!is_link).then(|| names.link(FOOTPRINT));
        let joint_names = rig.joints.iter().map(|joint| joint.name.clone()).collect();
        Self { rig, names, footprint, joint_names, last_status: None, last_footstep: None }
    }

    /// In the world frame.
    pub fn header(&self, stamp: i64) -> Header {
        Header::new(stamp, self.names.odom())
    }

    pub fn joint_commands<'a>(&'a self, frame: &'a Frame) -> JointState<'a> {
        JointState {
            header: Header::new(frame.stamp, ""),
            name: (&self.joint_names).into(),
            position: (&frame.positions).into(),
            velocity: (&frame.velocities).into(),
            effort: efforts(&self.rig, frame).into(),
        }
    }

    /// `odom` to the root link, and that to the footprint; `None` for a rig without legs.
    pub fn tf(&self, frame: &Frame) -> Option<TfMessage> {
        let root = self.frame_of(self.rig.root);
        let base_to_odom = frame.actual_base_to_odom();
        let footprint_to_odom = footprint_to_odom(&self.rig, &base_to_odom, &frame.positions)?;
        let root_to_odom = published_root(frame);
        let footprint = self.footprint.clone().map(|child_frame_id| TransformStamped {
            header: Header::new(frame.stamp, &root),
            child_frame_id,
            transform: root_to_odom.inv_mul(&footprint_to_odom).into(),
        });
        let root = TransformStamped {
            header: self.header(frame.stamp),
            child_frame_id: root,
            transform: root_to_odom.into(),
        };
        Some(TfMessage { transforms: [root].into_iter().chain(footprint).collect() })
    }

    /// A transform for each of these joints of the URDF, as robot_state_publisher would give.
    pub fn links(
        &self,
        pairs: &[[LinkId; 2]],
        stamp: i64,
        positions: &[f64],
    ) -> Vec<TransformStamped> {
        let mut links_to_base = vec![Iso::identity(); self.rig.links.len()];
        self.rig.forward(&Iso::identity(), positions, &mut links_to_base);
        let transform = |&[parent, child]: &[LinkId; 2]| TransformStamped {
            header: Header::new(stamp, &self.frame_of(parent)),
            child_frame_id: self.frame_of(child),
            transform: links_to_base[parent].inv_mul(&links_to_base[child]).into(),
        };
        pairs.iter().map(transform).collect()
    }

    /// `None` for a rig without legs.
    pub fn odometry(&self, frame: &Frame) -> Option<Odometry> {
        let in_root = |v: &Vec3| frame.root_to_odom.inverse_transform_vector(v).into();
        self.rig.anatomy.legs.is_some().then(|| Odometry {
            child_frame_id: self.frame_of(self.rig.root),
            header: self.header(frame.stamp),
            pose: published_root(frame).into(),
            twist: Twist {
                linear: in_root(&frame.root_velocity),
                angular: in_root(&frame.root_angular_velocity),
            },
            ..Default::default()
        })
    }

    fn frame_of(&self, link: LinkId) -> String {
        self.names.link(&self.rig.links[link].name)
    }

    /// Due at 50 Hz, and whenever a discrete field changes.
    pub fn status(&mut self, frame: &Frame) -> Option<wire::Status> {
        let due = self.last_status.as_ref().is_none_or(|(stamp, last)| {
            !(0..STATUS_PERIOD).contains(&(frame.stamp - stamp))
                || discrete(last, &self.rig) != discrete(&frame.status, &self.rig)
        });
        due.then(|| {
            self.last_status = Some((frame.stamp, frame.status));
            self.status_message(frame)
        })
    }

    /// Whether or not it is due.
    pub fn status_message(&self, frame: &Frame) -> wire::Status {
        status_message(self.header(frame.stamp), &frame.status, &self.rig)
    }

    /// Due when a step begins or is revised: its `foothold`, `swing` and `trace`, with its number as id.
    pub fn footsteps(&mut self, frame: &Frame) -> Option<MarkerArray> {
        let step = frame.status.gait.footstep.as_ref()?;
        let due = self.last_footstep.as_ref().is_none_or(|(stamp, last)| {
            let rested = !(0..REVISION_PERIOD).contains(&(frame.stamp - stamp));
            last.number != step.number || rested && last != step
        });
        if !due {
            return None;
        }
        self.last_footstep = Some((frame.stamp, *step));
        let sole = self.rig.anatomy.legs.as_ref()?[step.side].sole_half_size * 2.0;
        let line_width = 0.006 * self.rig.anatomy.scale;
        let marker = |ns: &str, [r, g, b]: [f32; 3]| Marker {
            header: self.header(frame.stamp),
            ns: ns.to_owned(),
            id: step.number as i32,
            color: Color { r, g, b, a: 0.9 },
            lifetime: Time::from_nanos(MARKER_LIFETIME),
            ..Default::default()
        };
        let line = |ns, color, points: &[Vec3]| Marker {
            type_: Marker::LINE_STRIP,
            scale: Vec3::new(line_width, 0.0, 0.0).into(),
            points: points.iter().map(|&point| point.into()).collect(),
            ..marker(ns, color)
        };
        let color = if step.side == LEFT { [0.2, 0.6, 1.0] } else { [1.0, 0.55, 0.15] };
        let foothold = Marker {
            type_: Marker::CUBE,
            pose: step.sole_to_odom.into(),
            scale: Vec3::new(sole.x, sole.y, line_width).into(),
            ..marker("foothold", color)
        };
        let (swing, trace) =
            (line("swing", color, &step.path), line("trace", [0.3, 0.9, 0.4], &step.trace));
        Some(MarkerArray { markers: vec![foothold, swing, trace] })
    }

    /// One message for each time that a cue fired.
    pub fn cues(&self, frame: &Frame) -> impl Iterator<Item = wire::Text> {
        frame.cues.iter().flat_map(|(name, count)| {
            (0..count.min(MAX_CUE_REPEATS)).map(|_| wire::Text { data: name.to_owned() })
        })
    }

    #[cfg(feature = "ros")]
    pub fn terrain_map(&self, stamp: i64, terrain: &Terrain) -> wire::PointCloud2<'static> {
        let (header, points) = (self.header(stamp), self.terrain_points(terrain));
        wire::PointCloud2::from_points(header, wire::PointField::FLOAT32, &points)
    }

    /// The map's surfaces in `odom`, thinned on a grid to a bounded number of points.
    pub fn terrain_points(&self, terrain: &Terrain) -> Vec<[f64; 3]> {
        let mut points: Vec<[f64; 3]> = terrain.surface_points().map(Into::into).collect();
        let mut spacing = 0.04 * self.rig.anatomy.scale;
        while points.len() > MAX_MAP_POINTS {
            let mut taken = HashSet::new();
            points
                .retain(|point| taken.insert(point.map(|value| (value / spacing).floor() as i64)));
            spacing *= 2.0;
        }
        points
    }
}

/// Empty unless the rig balances.
pub fn efforts<'a>(rig: &Rig, frame: &'a Frame) -> &'a [f64] {
    if rig.motors.is_empty() { &[] } else { &frame.efforts }
}

/// The root link in `odom`: on the measured base where there is one, or else as commanded.
pub fn published_root(frame: &Frame) -> Iso {
    let on_base = |base_to_odom| base_to_odom * frame.base_to_odom.inv_mul(&frame.root_to_odom);
    frame.measured_base_to_odom.map_or(frame.root_to_odom, on_base)
}

fn discrete(status: &motion::Status, rig: &Rig) -> impl PartialEq + use<> {
    let [left, right] = status.hands;
    let reach = [status.look, status.aim, left, right].map(|ray| ray.map(|ray| ray.out_of_reach));
    let gait = &status.gait;
    let step = gait.footstep.map(|step| step.number);
    (
        (reach, status.aim_pose, status.recentering, status.last_hit.map(|hit| hit.number)),
        (gait.mode, gait.contacts, gait.speed_capped, gait.stopped_by, gait.has_goal, step),
        (status.terrain_revision, status.leg_clips, status.held_back_by(rig).is_some()),
    )
}

fn status_message(header: Header, status: &motion::Status, rig: &Rig) -> wire::Status {
    let tracking = |ray: motion::Tracking| wire::Tracking {
        active: true,
        target: ray.target.into(),
        origin: ray.origin.into(),
        direction: ray.direction.into(),
        error: ray.error,
        out_of_reach: ray.out_of_reach,
    };
    let (gait, hit) = (&status.gait, status.last_hit);
    let mode = match gait.mode {
        GaitMode::Standing => "standing",
        GaitMode::Walking => "walking",
        GaitMode::Running => "running",
    };
    let [left_hand, right_hand] = status.hands.map(|hand| hand.map(tracking).unwrap_or_default());
    wire::Status {
        header,
        look: status.look.map(tracking).unwrap_or_default(),
        aim: status.aim.map(tracking).unwrap_or_default(),
        aim_pose: status.aim_pose.map_or(-1, |index| index as i32),
        recentering: status.recentering,
        gait: mode.to_owned(),
        gait_phase: gait.phase,
        contacts: gait.contacts,
        ground: gait.ground.into(),
        velocity: Twist {
            linear: gait.velocity.linear.push(0.0).into(),
            angular: (Vec3::z() * gait.velocity.yaw_rate).into(),
        },
        speed_capped: gait.speed_capped,
        has_goal: gait.has_goal,
        stop_reason: gait.stopped_by.map_or("", |reason| reason.name()).to_owned(),
        steps: gait.footstep.map_or(0, |step| step.number),
        hits: hit.map_or(0, |hit| hit.number),
        last_hit_side: hit.map_or("", |hit| hit.side.name()).to_owned(),
        last_hit_source: hit.map(|hit| hit.source.into()).unwrap_or_default(),
        last_hit_strength: hit.map_or(0.0, |hit| hit.strength),
        terrain_revision: status.terrain_revision,
        leg_clips: status.leg_clips,
        left_hand,
        right_hand,
        held_back_by: status.held_back_by(rig).into_iter().flatten().map(String::from).collect(),
    }
}
