mod clouds;
mod frames;
mod manual;
mod measurements;
mod messages;
mod odometry;
mod outputs;

use super::*;
use crate::wire::{self, PointStamped, SECOND, TfMessage, TransformStamped};
use limber_core::math::{Iso, Quat, iso, transform_point, yaw_rotation};
use limber_core::{Controller, GroundPose};
use limber_io::Robot;

/// The first tick's stamp: a date, as on a live robot.
const BEGAN: i64 = 1_750_000_000 * SECOND;

const PAN_TILT: &str = r#"<robot name="pan_tilt">
  <link name="stand"/><link name="neck"/><link name="head"/>
  <joint name="neck_pan" type="revolute"><parent link="stand"/><child link="neck"/>
    <origin xyz="0 0 0.3"/><axis xyz="0 0 1"/><limit lower="-2" upper="2" velocity="3" effort="1"/></joint>
  <joint name="neck_tilt" type="revolute"><parent link="neck"/><child link="head"/>
    <origin xyz="0 0 0.1"/><axis xyz="0 1 0"/><limit lower="-1" upper="1" velocity="3" effort="1"/></joint>
</robot>"#;

struct Bench {
    rig: Arc<Rig>,
    pipeline: Arc<Pipeline>,
    /// Standing at the origin, on the first tick.
    frame: Frame,
}

impl Bench {
    fn new(rig: Rig, options: Options) -> Self {
        let rig = Arc::new(rig);
        let controller = Controller::new(rig.clone(), 2_000_000, GroundPose::default()).unwrap();
        let pipeline = Pipeline::new(rig.clone(), controller.frame(), options);
        let frame = Frame { stamp: BEGAN, ..controller.frame().clone() };
        pipeline.record(&frame);
        Self { rig, pipeline, frame }
    }

    fn humanoid() -> Self {
        Self::new(Robot::builtin().into(), Options::default())
    }

    fn head() -> Self {
        Self::new(Robot::from_urdf(PAN_TILT).unwrap().into(), Options::default())
    }

    fn send(&self, message: Incoming) -> Option<Input> {
        let at_once = self.pipeline.accept(BEGAN, &message);
        [at_once, self.pipeline.due(BEGAN + TF_PATIENCE)].concat().pop()
    }

    /// Static when `stamp` is `None`.
    fn transform(&self, stamp: Option<i64>, parent: &str, child: &str, child_to_parent: Iso) {
        let header = Header::new(stamp.unwrap_or(0), parent);
        let transforms = vec![TransformStamped {
            header,
            child_frame_id: child.into(),
            transform: child_to_parent.into(),
        }];
        let topic = if stamp.is_some() { Incoming::Tf } else { Incoming::TfStatic };
        self.send(topic(TfMessage { transforms }));
    }

    /// Where a look target at `point` in `frame` ends up.
    fn place(&self, frame: &str, stamp: i64, point: [f64; 3]) -> Option<Vec3> {
        let message =
            PointStamped { header: Header::new(stamp, frame), point: Vec3::from(point).into() };
        self.send(Incoming::LookPoint(message)).map(|input| match input {
            Input::Look(target) => target,
            other => panic!("{other:?}"),
        })
    }

    fn drops(&self) -> Vec<(Topic, DropReason, u64)> {
        self.pipeline
            .drop_counters()
            .dropped()
            .map(|drop| (drop.topic, drop.reason, drop.count))
            .collect()
    }
}

fn placed(x: f64, y: f64, z: f64, yaw_degrees: f64) -> Iso {
    iso(Vec3::new(x, y, z), yaw_rotation(yaw_degrees.to_radians()))
}

#[track_caller]
fn assert_near(found: Option<Vec3>, expected: [f64; 3]) {
    assert!(found.is_some_and(|found| (found - Vec3::from(expected)).norm() < 1e-9), "{found:?}");
}
