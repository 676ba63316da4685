//! The outputs that move a robot: ros2_control's controllers, and a simulator's joints.

mod activity;
mod joining;
mod trajectory;

use super::measured::JointFeedback;
use super::parameters::Parameters;
use super::{DEPTH, Result, explain, send};
use crate::pipeline::{BOOM_JOINTS, efforts};
use crate::ros::boom::Boom;
use crate::wire::Header;
use activity::Activity;
use itertools::Itertools;
use joining::Joining;
use limber_core::rig::{Joint, JointId, Limits};
use limber_core::{Frame, Rig};
use limber_io::controllers::{self, Kind, RosController};
use parking_lot::Mutex;
use rclrs::{IntoPrimitiveOptions, MessageIDL, Node};
use ros_env::std_msgs::msg::Float64MultiArray;
use ros_env::trajectory_msgs::msg::{JointTrajectory, JointTrajectoryPoint};
use std::sync::Arc;
use trajectory::Stream;

/// Takes a controller's positions, any efforts, and whether they do not follow from the last.
type Deliver = Box<dyn FnMut(&[f64], &[f64], bool) + Send>;

/// A boom is simulated, and goes wherever the robot walks.
const BOOM_LIMITS: Limits =
    Limits { lower: f64::MIN, upper: f64::MAX, velocity: f64::MAX, acceleration: f64::MAX };

/// The rig's joints, and after them the boom's if the rig has legs and does not stand free.
#[derive(Default)]
struct Joints {
    names: Vec<String>,
    positions: Vec<f64>,
    velocities: Vec<f64>,
    /// Empty unless the rig balances.
    efforts: Vec<f64>,
    stamp: i64,
    /// Whether the clock has jumped back since the last ones.
    has_restarted: bool,
    is_stopped: bool,
}

type Drive = Box<dyn FnMut(&Joints, &Mutex<JointFeedback>) + Send>;

pub struct Drives {
    rig: Arc<Rig>,
    joints: Joints,
    boom: Option<Boom>,
    drives: Vec<Drive>,
}

/// Who takes the commands.
#[derive(Default)]
pub struct Audience {
    pub outlets: Vec<Outlet>,
    /// The rig's joints that controllers command.
    pub joints: Vec<JointId>,
}

pub struct Outlet {
    pub topic: String,
    /// Only of a controller.
    activity: Option<Arc<Activity>>,
    pub subscribers: Box<dyn Fn() -> usize + Send + Sync>,
}

impl Drives {
    pub fn new(node: &Node, rig: &Arc<Rig>, parameters: &Parameters) -> Result<(Self, Audience)> {
        let boom = Boom::new(parameters.boom_origin, parameters.period);
        let boom = (rig.anatomy.legs.is_some() && !rig.settings.gait.balance).then_some(boom);
        let own = rig.joints.iter().map(|joint| joint.name.clone());
        let names =
            own.chain(boom.iter().flat_map(|_| BOOM_JOINTS.map(String::from))).collect_vec();
        let (mut audience, mut drives) = (Audience::default(), Vec::new());

        if parameters.publish_trajectory {
            drives.push(audience.open(node, "joint_trajectory", whole_trajectory)?);
        }
        if parameters.publish_actuators {
            warn_of_lost_efforts(rig, "`actuators`", "use `publish_trajectory`");
            drives.push(actuators(node, &mut audience)?);
        }
        if let Some(path) = &parameters.controllers {
            let wanted = &parameters.controller_names;
            let text = limber_io::yaml::read_text(path.as_ref())?;
            for controller in controllers::parse(&text, path, wanted, &names, &node.namespace())? {
                audience.joints.extend(controller.joints.iter().filter(|&&j| j < rig.joints.len()));
                drives.push(audience.command(node, controller, rig, &names, parameters.period)?);
            }
        }
        if !parameters.use_sim_time {
            refuse_guessed_limits(rig, &audience.joints)?;
        }
        let joints = Joints { names, ..Joints::default() };
        Ok((Self { rig: rig.clone(), joints, boom, drives }, audience))
    }

    pub fn publish(&mut self, frame: &Frame, measured: &Mutex<JointFeedback>) {
        if self.drives.is_empty() {
            return;
        }
        let joints = &mut self.joints;
        joints.has_restarted = std::mem::replace(&mut joints.stamp, frame.stamp) > frame.stamp;
        joints.is_stopped = frame.status.is_emergency_stopped();
        joints.positions.clone_from(&frame.positions);
        joints.velocities.clone_from(&frame.velocities);
        efforts(&self.rig, frame).clone_into(&mut joints.efforts);
        if let Some(boom) = &mut self.boom {
            boom.follow(frame);
            joints.positions.extend(boom.positions);
            joints.velocities.extend(boom.velocities);
        }
        self.drives.iter_mut().for_each(|drive| drive(joints, measured));
    }
}

impl Audience {
    /// The topics of those that have not subscribed, or are not active.
    pub fn unheard_controllers(&self) -> Vec<&str> {
        let unheard = |outlet: &&Outlet| {
            let is_deaf = |activity: &Activity| (outlet.subscribers)() == 0 || !activity.is_ready();
            outlet.activity.as_deref().is_some_and(is_deaf)
        };
        self.outlets.iter().filter(unheard).map(|outlet| outlet.topic.as_str()).collect()
    }

    fn advertise<T: MessageIDL>(
        &mut self,
        node: &Node,
        topic: &str,
        activity: Option<&Arc<Activity>>,
    ) -> Result<rclrs::Publisher<T>> {
        // A controller that was out of reach wants the newest command, and no backlog.
        let depth = if activity.is_some() { 1 } else { DEPTH };
        let publisher = node
            .create_publisher::<T>(topic.keep_last(depth))
            .map_err(|error| format!("cannot publish on {topic}: {}", explain(&error)))?;
        let (asked, activity) = (publisher.clone(), activity.cloned());
        let subscribers = Box::new(move || asked.get_subscription_count().unwrap_or(0));
        self.outlets.push(Outlet { topic: publisher.topic_name(), activity, subscribers });
        Ok(publisher)
    }

    fn open<T: MessageIDL>(
        &mut self,
        node: &Node,
        topic: &str,
        message: fn(&Joints) -> T,
    ) -> Result<Drive> {
        let publisher = self.advertise::<T>(node, topic, None)?;
        Ok(Box::new(move |joints, _| send(&publisher, message(joints))))
    }

    fn command(
        &mut self,
        node: &Node,
        RosController { name, topic, kind, joints: own }: RosController,
        rig: &Rig,
        names: &[String],
        period: i64,
    ) -> Result<Drive> {
        tracing::info!("driving {name}: {} joints on {topic}", own.len());
        let activity = Arc::new(Activity::new(node, &name, &topic)?);
        let takes_efforts = matches!(kind, Kind::Trajectory(sampling) if sampling.takes_efforts());
        let mut legs = rig.anatomy.legs.iter().flatten().flat_map(|leg| &leg.joints);
        if !takes_efforts && legs.any(|joint| own.contains(joint)) {
            let remedy = "use a JointTrajectoryController with `effort` in its command_interfaces";
            warn_of_lost_efforts(rig, &format!("`{name}`"), remedy);
        }
        let mut deliver: Deliver = match kind {
            Kind::Forward => {
                let publisher =
                    self.advertise::<Float64MultiArray>(node, &topic, Some(&activity))?;
                Box::new(move |positions, _, _| {
                    let (data, layout) = (positions.into(), Default::default());
                    send(&publisher, Float64MultiArray { data, layout });
                })
            }
            Kind::Trajectory(sampling) => {
                let publisher = self.advertise::<JointTrajectory>(node, &topic, Some(&activity))?;
                let names: Vec<_> = own.iter().map(|&joint| names[joint].clone()).collect();
                let mut stream = Stream::new(sampling, period);
                Box::new(move |positions, efforts, is_fresh| {
                    let points = stream.points(positions, efforts, is_fresh);
                    let joint_names = names.clone();
                    // A stamp of zero starts it on arrival, whatever the controller's clock says.
                    let header = Default::default();
                    send(&publisher, JointTrajectory { header, joint_names, points });
                })
            }
        };
        let limits = |joint| rig.joints.get(joint).map_or(BOOM_LIMITS, |j: &Joint| j.limits);
        let mut joining = Joining::new(own.iter().map(|&j| (j, limits(j))).collect(), period);
        let mut last_spell = None;
        Ok(Box::new(move |all, measured| {
            let spell = activity.spell();
            let is_back = last_spell.replace(spell).is_some_and(|last| last != spell);
            if spell.is_none() {
                return;
            }
            if is_back {
                joining.begin(all, measured.lock().positions().as_deref().unwrap_or_default());
            }
            // They are for the commanded pose, and so not for joints that are still on their way to it.
            let share = f64::from(!joining.is_behind);
            let efforts = own.iter().filter_map(|&joint| Some(share * all.efforts.get(joint)?));
            let efforts = efforts.filter(|_| takes_efforts).collect_vec();
            deliver(joining.positions(all), &efforts, is_back || all.has_restarted);
        }))
    }
}

fn whole_trajectory(joints: &Joints) -> JointTrajectory {
    let (positions, velocities) = (joints.positions.clone(), joints.velocities.clone());
    let effort = joints.efforts.clone();
    JointTrajectory {
        header: Header::new(joints.stamp, "").into(),
        joint_names: joints.names.clone(),
        points: vec![JointTrajectoryPoint { positions, velocities, effort, ..Default::default() }],
    }
}

#[cfg(feature = "ros-gz")]
fn actuators(node: &Node, audience: &mut Audience) -> Result<Drive> {
    audience.open(node, "actuators", |joints| ros_env::actuator_msgs::msg::Actuators {
        header: Header::new(joints.stamp, "").into(),
        position: joints.positions.clone(),
        velocity: joints.velocities.clone(),
        normalized: Vec::new(),
    })
}

#[cfg(not(feature = "ros-gz"))]
fn actuators(_: &Node, _: &mut Audience) -> Result<Drive> {
    Err("parameter `publish_actuators` needs actuator_msgs and ros_gz_interfaces, which were not \
         there when limber was built; install ros_gz_bridge and run `colcon build \
         --cmake-force-configure`, or use `publish_trajectory`"
        .into())
}

fn warn_of_lost_efforts(rig: &Rig, outlet: &str, remedy: &str) {
    if !rig.motors.is_empty() {
        tracing::warn!("{outlet} takes no efforts, so only stiff joints can balance; {remedy}");
    }
}

/// ros2_control does not enforce limits by default, so nothing else would protect these joints.
fn refuse_guessed_limits(rig: &Rig, driven: &[JointId]) -> Result<()> {
    let guessed = rig.guessed_limits.iter().filter(|joint| driven.contains(joint));
    let names: Vec<_> = guessed.map(|&joint| rig.joints[joint].name.as_str()).collect();
    if names.is_empty() {
        return Ok(());
    }
    let names = names.join(", ");
    Err(format!(
        "hardware is not driven on guessed limits: give the range and velocity of {names} in the \
         URDF, or under `limits` in a rig file"
    )
    .into())
}
