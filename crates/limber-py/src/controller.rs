//! The controller as Python drives it: each call queues an input, and `step` hands them all over.

use crate::convert::{self, Numbers, finite, invalid, list, rotation, vector, warn};
use crate::frame::Frame;
use crate::robot::{self, Abilities, Motors};
use crate::terrain;
use limber_core::Router;
use limber_core::sequence::{Director, Order, Play};
use limber_core::terrain::{Mapper, Terrain};
use limber_core::{Command, GroundPose, Input, Measurement, Rig, Side, StopReason, Velocity};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

/// Turns targets and measurements into joint commands, one tick at a time.
///
/// `robot` is "builtin", or the path of a URDF, a xacro file or a rig file. `rate` is in hertz.
#[pyclass(module = "limber")]
pub struct Controller {
    rig: Arc<Rig>,
    core: limber_core::Controller,
    /// Nanoseconds.
    period: i64,
    ticks: i64,
    inputs: Vec<Input>,
    /// Sent again on every tick, since the core lets it lapse.
    velocity: Option<Velocity>,
    sensed_positions: Option<Vec<f64>>,
    director: Director,
    mapper: Mapper,
    router: Router,
    terrain: Option<Arc<Terrain>>,
}

#[pymethods]
impl Controller {
    #[new]
    #[pyo3(signature = (robot, rate = 500.0))]
    fn new(py: Python, robot: PathBuf, rate: f64) -> PyResult<Self> {
        if !(1.0..=10_000.0).contains(&rate) {
            return Err(invalid(format!("`rate` must be from 1 to 10000 Hz, not {rate:?}")));
        }
        let (rig, period) = (robot::load(py, &robot)?, (1e9 / rate).round() as i64);
        let core = limber_core::Controller::new(rig.clone(), period, GroundPose::default());
        Ok(Self {
            core: core.map_err(invalid)?,
            period,
            ticks: 0,
            inputs: Vec::new(),
            velocity: None,
            sensed_positions: None,
            director: Director::new(rig.clone()),
            mapper: Mapper::for_rig(&rig),
            router: Router::for_rig(&rig),
            terrain: None,
            rig,
        })
    }

    /// Every moving joint, in the order of all arrays.
    #[getter]
    fn joint_names(&self) -> Vec<&str> {
        self.rig.joints.iter().map(|joint| &*joint.name).collect()
    }

    /// The length of a tick, in seconds.
    #[getter]
    fn period(&self) -> f64 {
        self.period as f64 / 1e9
    }

    /// `None` unless the robot balances.
    #[getter]
    fn motors(&self, py: Python) -> Option<Motors> {
        (!self.rig.motors.is_empty()).then(|| Motors::new(py, &self.rig.motors))
    }

    /// `None` for a robot without legs.
    #[getter]
    fn abilities(&self) -> Option<Abilities> {
        self.core.abilities().map(Into::into)
    }

    /// The last frame; before the first step, the starting pose.
    #[getter]
    fn frame(&self, py: Python) -> Frame {
        Frame::new(py, &self.rig, self.core.frame(), self.positions())
    }

    /// What was worked out about the robot, as `limber inspect --json` has it.
    fn inspect<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut report = serde_json::to_value(self.rig.report()).map_err(invalid)?;
        report["walking"] = serde_json::json!(self.core.abilities());
        py.import("json")?.call_method1("loads", (report.to_string(),))
    }

    /// Advances by one period, with all that it has been told since the last step.
    fn step(&mut self, py: Python) -> Frame {
        self.inputs.extend(self.velocity.map(Input::Velocity));
        let last = self.core.frame();
        let route = |terrain| self.router.advise(last.stamp, &last.status, terrain);
        self.inputs.splice(..0, self.terrain.as_deref().and_then(route));
        let frame = self.core.step(self.ticks * self.period, &mut self.inputs);
        use StopReason::{Emergency, Fallen, ImuSilent};
        if matches!(frame.status.gait.stopped_by, Some(Emergency | Fallen | ImuSilent)) {
            self.velocity = None;
        }
        self.inputs.clear();
        self.ticks += 1;
        self.frame(py)
    }

    /// What the encoders, and an IMU in the URDF's root link, say now. Call it before each step.
    ///
    /// At rest `accel` points up. Before the first step, the commands start from these positions.
    fn sense(
        &mut self,
        positions: Numbers,
        velocities: Option<Numbers>,
        orientation_xyzw: Numbers,
        gyro: Option<Numbers>,
        accel: Option<Numbers>,
    ) -> PyResult<()> {
        let count = self.rig.joints.len();
        let positions = list("positions", &positions, count)?;
        let velocities = velocities.map(|it| list("velocities", &it, count)).transpose()?;
        let measured = Input::Measured(Arc::new(Measurement {
            positions: positions.iter().copied().map(Some).collect(),
            velocities: (0..count).map(|joint| velocities.as_ref().map(|it| it[joint])).collect(),
            link: self.rig.root,
            imu_to_link: Default::default(),
            orientation: rotation("orientation_xyzw", &orientation_xyzw)?,
            gyro: gyro.map(|it| vector("gyro", &it)).transpose()?,
            accel: accel.map(|it| vector("accel", &it)).transpose()?,
        }));
        if !measured.is_valid() {
            return Err(invalid("a reading is too large to be true; the units are SI and radians"));
        }
        if self.ticks == 0 {
            self.inputs.push(Input::StartFrom(positions.as_slice().into()));
        }
        self.inputs.push(measured);
        self.sensed_positions = Some(positions);
        Ok(())
    }

    /// Looks at a point until another comes. `None` releases it.
    fn look(&mut self, point: Option<Numbers>) -> PyResult<()> {
        let point = point.map(|it| vector("point", &it)).transpose()?;
        self.inputs.push(point.map_or(Input::Command(Command::ReleaseLook), Input::Look));
        Ok(())
    }

    /// Someone's face is there now. With no target, the gaze goes round those that are seen.
    fn face(&mut self, point: Numbers) -> PyResult<()> {
        self.inputs.push(Input::Face(vector("point", &point)?));
        Ok(())
    }

    /// Aims as `look` looks.
    fn aim(&mut self, point: Option<Numbers>) -> PyResult<()> {
        let point = point.map(|it| vector("point", &it)).transpose()?;
        self.inputs.push(point.map_or(Input::Command(Command::ReleaseAim), Input::Aim));
        Ok(())
    }

    /// Puts the "left" or "right" palm on a point. `None` releases it.
    #[pyo3(signature = (side, point, orientation_xyzw = None))]
    fn hand(
        &mut self,
        side: &str,
        point: Option<Numbers>,
        orientation_xyzw: Option<Numbers>,
    ) -> PyResult<()> {
        let side = match side {
            "left" => Side::Left,
            "right" => Side::Right,
            _ => {
                return Err(invalid(format!("`side` must be \"left\" or \"right\", not {side:?}")));
            }
        };
        let rotation = orientation_xyzw.map(|it| rotation("orientation_xyzw", &it)).transpose()?;
        self.inputs.push(match point {
            Some(point) => Input::Hand { side, point: vector("point", &point)?, rotation },
            None => Input::Command(Command::ReleaseHand(side)),
        });
        Ok(())
    }

    /// Walks forward, left and round, until the next `walk` or `goal`, an emergency stop, a fall or a
    /// silent IMU.
    fn walk(&mut self, vx: f64, vy: f64, yaw_rate: f64) -> PyResult<()> {
        let velocity = [finite("vx", vx)?, finite("vy", vy)?, finite("yaw_rate", yaw_rate)?];
        self.velocity = Some(velocity.into());
        Ok(())
    }

    /// Walks to a point on the ground, and faces that way.
    fn goal(&mut self, point: Numbers, yaw: f64) -> PyResult<()> {
        let goal = GroundPose { point: vector("point", &point)?, yaw: finite("yaw", yaw)? };
        self.inputs.push(Input::Goal(goal));
        self.velocity = None;
        Ok(())
    }

    /// Reacts to a blow of `strength` N·s that comes from the point `source`.
    fn hit(&mut self, source: Numbers, strength: f64) -> PyResult<()> {
        if finite("strength", strength)? < 0.0 {
            return Err(invalid(format!("`strength` must be 0 or more, not {strength:?}")));
        }
        self.inputs.push(Input::Impact { source: vector("source", &source)?, strength });
        Ok(())
    }

    /// Adds the clips and sequences of a sequence file.
    fn load(&mut self, py: Python, path: PathBuf) -> PyResult<()> {
        convert::check_readable(py, &path)?;
        self.order(py, Order::Load(limber_io::load_script(path).map_err(invalid)?))
    }

    /// Plays a sequence, a clip or a gesture ("nod", "shake", "bow" or "wave"), from its start.
    fn play(&mut self, py: Python, name: String) -> PyResult<()> {
        self.order(
            py,
            Order::Play(Play { player: name.clone(), sequence: name, ..Play::default() }),
        )
    }

    /// Eases out of all that is playing.
    fn stop_playing(&mut self, py: Python) -> PyResult<()> {
        self.order(py, Order::Stop(Default::default()))
    }

    /// Ends all motion until it is released, except what a robot that balances needs to stay up.
    fn emergency_stop(&mut self) {
        self.inputs.push(Input::Command(Command::EmergencyStop));
        self.velocity = None;
    }

    /// Eases back to the targets. Nothing walks or plays until it is told to.
    fn release_stop(&mut self) {
        self.inputs.push(Input::Command(Command::ReleaseStop));
    }

    /// Says that the robot has a terrain sensor, so that it never takes unseen ground to be flat.
    fn expect_terrain(&mut self) {
        self.inputs.push(Input::Command(Command::TerrainSensor));
    }

    /// Maps a cloud of shape [..., 3]. Points that are not finite are left out.
    ///
    /// With `link`, it was taken at the last step by a sensor at that link's origin, or else at
    /// `sensor_pose` in it: x, y, z and a quaternion's x, y, z, w. Without, it is a map in `odom`.
    #[pyo3(signature = (points, link = None, sensor_pose = None))]
    fn terrain(
        &mut self,
        points: Numbers,
        link: Option<&str>,
        sensor_pose: Option<Numbers>,
    ) -> PyResult<()> {
        if link.is_none() && sensor_pose.is_some() {
            return Err(invalid("`sensor_pose` needs the `link` that it is given in"));
        }
        let sensor_to_link = sensor_pose.map(|it| convert::pose("sensor_pose", &it)).transpose()?;
        let mount = link.map(|link| (link, sensor_to_link.unwrap_or_default()));
        let viewpoint = terrain::viewpoint(&self.rig, self.core.frame(), self.positions(), mount)?;
        // Two sensors on one link differ in their poses.
        self.mapper.listen_to(&format!("{mount:?}"));
        let snapshot = terrain::map(&mut self.mapper, &viewpoint, &points)?;
        self.terrain = snapshot.clone().or(self.terrain.take());
        self.inputs.extend(snapshot.map(Input::Terrain));
        Ok(())
    }
}

impl Controller {
    /// As last sensed, or else as commanded.
    fn positions(&self) -> &[f64] {
        self.sensed_positions.as_ref().unwrap_or(&self.core.frame().positions)
    }

    fn order(&mut self, py: Python, order: Order) -> PyResult<()> {
        let instruction = self.director.instruct(order).map_err(invalid)?;
        let receipt = instruction.receipt.clone();
        self.inputs.push(Input::Sequence(instruction));
        receipt.warnings.iter().try_for_each(|warning| warn(py, warning))
    }
}
