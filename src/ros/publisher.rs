//! The thread that turns frames into messages.

use super::description::Described;
use super::drives::Drives;
use super::parameters::Parameters;
use super::{DEPTH, Result, Shared, send};
use crate::live::Page;
use crate::pipeline::links::LinkPairs;
use crate::pipeline::{Outputs, topics};
use crate::runtime::{FrameReceiver, just_below, unix_time};
use crate::wire::{self, SECOND};
use limber_core::Frame;
use limber_core::rig::LinkId;
use rclrs::{IntoPrimitiveOptions, MessageIDL, Node};
use ros_env::limber::msg::Status;
use ros_env::nav_msgs::msg::Odometry;
use ros_env::sensor_msgs::msg::JointState;
use ros_env::std_msgs::msg::String as Text;
use ros_env::tf2_msgs::msg::TFMessage;
use ros_env::visualization_msgs::msg::MarkerArray;
use std::borrow::Cow;
use std::sync::OnceLock;

const LINKS_PERIOD: i64 = SECOND / 50;

pub struct Publisher<'a> {
    pub parameters: &'a Parameters,
    outputs: Outputs,
    pub joint_commands: rclrs::Publisher<JointState>,
    drives: Drives,
    tf: rclrs::Publisher<TFMessage>,
    odometry: Option<rclrs::Publisher<Odometry>>,
    status: rclrs::Publisher<Status>,
    footsteps: rclrs::Publisher<MarkerArray>,
    cue: rclrs::Publisher<Text>,
    links: Option<Links>,
}

/// What robot_state_publisher would publish.
struct Links {
    moving: Vec<[LinkId; 2]>,
    sent_at: i64,
    // Late joiners are served only while these live.
    _fixed: rclrs::Publisher<TFMessage>,
    _description: Option<rclrs::Publisher<Text>>,
}

impl<'a> Publisher<'a> {
    pub fn new(
        node: &Node,
        described: &Described,
        parameters: &'a Parameters,
        outputs: Outputs,
        drives: Drives,
    ) -> Result<Self> {
        let has_odometry = parameters.publish_tf && described.robot.anatomy.legs.is_some();
        let odometry = || node.create_publisher(topics::ODOMETRY.keep_last(DEPTH));
        let now = if parameters.use_sim_time { 0 } else { unix_time() };
        let links = || Links::new(node, described, &outputs, now);
        Ok(Self {
            joint_commands: node.create_publisher(topics::JOINT_COMMANDS.keep_last(DEPTH))?,
            drives,
            tf: node.create_publisher("/tf".keep_last(DEPTH))?,
            odometry: has_odometry.then(odometry).transpose()?,
            status: node.create_publisher(topics::STATUS.keep_last(DEPTH))?,
            footsteps: node.create_publisher(topics::FOOTSTEPS.keep_last(DEPTH))?,
            cue: node.create_publisher(topics::CUE.keep_last(10 * DEPTH))?,
            links: parameters.publish_links.then(links).transpose()?,
            parameters,
            outputs,
        })
    }

    /// Until the control thread ends.
    pub fn run(mut self, mut frames: FrameReceiver, shared: &Shared, page: &OnceLock<Page>) {
        just_below(self.parameters.priority)();
        let mut last = None;
        while let Some(frame) = frames.receive() {
            self.publish(frame, shared, page.get());
            last.get_or_insert_with(|| frame.clone()).copy_from(frame);
        }
        // Whatever follows the velocities would otherwise keep moving.
        if let Some(mut hold) = last {
            hold.stamp += self.parameters.period;
            hold.velocities.fill(0.0);
            send(&self.joint_commands, self.outputs.joint_commands(&hold));
            self.drives.publish(&hold, &shared.measured);
        }
    }

    fn publish(&mut self, frame: &Frame, shared: &Shared, page: Option<&Page>) {
        // Before any command goes out: what a simulator answers with is placed by this frame.
        if shared.pipeline.record(frame) {
            shared.stop("a sequence said so");
        }
        shared.tell(|pipeline| pipeline.due(shared.timeline.now()));
        shared.measured.lock().command(frame);
        shared.hardware.iter().for_each(|hardware| hardware.servos.command(&frame.positions));
        self.drives.publish(frame, &shared.measured);
        send(&self.joint_commands, self.outputs.joint_commands(frame));

        shared.speaker.follow(frame);

        let owns_odom = self.parameters.publish_tf;
        let mut tf = self.outputs.tf(frame).filter(|_| owns_odom).unwrap_or_default();
        if let Some(links) = &mut self.links {
            tf.transforms.extend(links.due(&self.outputs, frame));
        }
        if !tf.transforms.is_empty() {
            send(&self.tf, tf);
        }
        if let (Some(publisher), Some(odometry)) = (&self.odometry, self.outputs.odometry(frame)) {
            send(publisher, odometry);
        }
        let mut frame = Cow::Borrowed(frame);
        if !owns_odom {
            shared.pipeline.correct_status(frame.to_mut());
        }
        *shared.latest.lock() = (frame.stamp, frame.status);
        if let Some(status) = self.outputs.status(&frame) {
            send(&self.status, status);
        }
        if let Some(footsteps) = self.outputs.footsteps(&frame) {
            send(&self.footsteps, footsteps);
        }
        self.outputs.cues(&frame).for_each(|cue| send(&self.cue, Text { data: cue.data }));
        page.inspect(|page| page.show(&frame));
    }
}

impl Links {
    fn new(node: &Node, described: &Described, outputs: &Outputs, now: i64) -> Result<Self> {
        let Described { robot: rig, is_published, .. } = described;
        let LinkPairs { fixed, moving } = LinkPairs::of(rig);
        let transforms = outputs.links(&fixed, now, &rig.rest);
        let description =
            || latch(node, topics::ROBOT_DESCRIPTION, Text { data: rig.urdf.clone() });
        Ok(Self {
            moving,
            sent_at: 0,
            _fixed: latch(node, "/tf_static", wire::TfMessage { transforms }.into())?,
            _description: (!is_published).then(description).transpose()?,
        })
    }

    fn due(&mut self, outputs: &Outputs, frame: &Frame) -> Vec<wire::TransformStamped> {
        if (0..LINKS_PERIOD).contains(&(frame.stamp - self.sent_at)) {
            return Vec::new();
        }
        self.sent_at = frame.stamp;
        outputs.links(&self.moving, frame.stamp, &frame.positions)
    }
}

fn latch<T: MessageIDL>(node: &Node, topic: &str, message: T) -> Result<rclrs::Publisher<T>> {
    let publisher = node.create_publisher(topic.keep_last(1).transient_local())?;
    publisher.publish(message)?;
    Ok(publisher)
}
