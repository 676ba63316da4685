//! When each foot lifts and lands: a [`transfer`] and a [`swing`] in turn, and the path of the centre of
//! [`pressure`] that follows from them.

mod pressure;
mod swing;
mod transfer;

use super::footing::SupportRegion;
use super::pendulum::Pendulum;
use super::preview::Preview;
use super::sole::Sole;
use crate::math::{Vec2, Vec3};
use crate::motion::gait::Footstep;
use crate::motion::gait::chooser::StepChooser;
use crate::motion::gait::foothold::Foothold;
use crate::motion::gait::geometry::LegGeometry;
use crate::motion::gait::ground::Ground;
use crate::motion::gait::steer::Intent;
use crate::motion::gait::trajectory::PelvisTrajectory;
use crate::rig::{LEFT, RIGHT};
use swing::Step;
use transfer::Transfer;

/// Seconds at scale 1: on one foot, on both between two steps, and on both before the first and after the last.
pub const SWING: f64 = 0.36;
pub const OVERLAP: f64 = 0.079;
const SHIFT: f64 = 0.6;

#[expect(clippy::large_enum_variant, reason = "a box would allocate on the control thread")]
#[derive(Debug, Clone, Copy)]
pub enum Phase {
    Transfer(Transfer),
    Swing(Step),
}

/// What a tick's steps depend on.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub ground: &'a Ground<'a>,
    pub intent: &'a Intent,
    pub pendulum: &'a Pendulum,
    /// No step is taken but to end a walk or to catch a fall.
    pub halts: bool,
    /// Each sole's height and its rate, where those are measured.
    pub rising: Option<[[f64; 2]; 2]>,
    pub period: f64,
}

#[derive(Debug, Clone)]
pub struct Steps {
    /// Seconds.
    pub clock: f64,
    pub phase: Phase,
    pub soles: [Sole; 2],
    /// Where each foot stands, as measured; or last stood.
    pub feet: [Foothold; 2],
    /// The yaw that each was meant to have.
    yaws: [f64; 2],
    /// Half the size of what a foot can press on.
    pub half_size: Vec2,
    pub preview: Preview,
    /// For the heading, and the key poses' phase and blend.
    pub trajectory: PelvisTrajectory,
    pub footstep: Option<Footstep>,
    /// How much higher the feet find the ground than the map has it. The odometry drifts while the robot
    /// walks up to what it has seen.
    pub map_error: f64,
    /// The seconds that one takes at scale 1.
    beat: f64,
}

impl Steps {
    pub fn standing(geometry: &LegGeometry, feet: [Foothold; 2]) -> Self {
        let width = geometry.ankle_roll.map_or(0.2, |_| 1.0) * geometry.sole_half_size.y;
        Self {
            clock: 0.0,
            phase: Phase::Transfer(Transfer::still(&feet)),
            soles: feet.each_ref().map(Sole::at_rest),
            feet,
            yaws: feet.map(|foot| foot.yaw),
            half_size: Vec2::new(geometry.sole_half_size.x, width),
            preview: Preview::new(),
            trajectory: PelvisTrajectory::standing(feet.each_ref()),
            footstep: None,
            map_error: 0.0,
            beat: geometry.scale.sqrt(),
        }
    }

    /// Gives up all steps, and takes the feet to be there.
    pub fn stand_on(&mut self, feet: [Foothold; 2]) {
        (self.phase, self.feet, self.yaws) =
            (Phase::Transfer(Transfer::still(&feet)), feet, feet.map(|foot| foot.yaw));
        self.preview.forget();
        self.trajectory.stand(self.clock, self.clock + SHIFT * self.beat, feet.each_ref());
    }

    pub fn swinging(&self) -> Option<&Step> {
        if let Phase::Swing(step) = &self.phase { Some(step) } else { None }
    }

    /// The weight has come to rest between the feet, and no step is planned.
    pub fn stands(&self) -> bool {
        matches!(self.phase, Phase::Transfer(it) if it.lifts.is_none() && it.elapsed >= it.duration)
    }

    /// The foot that is about to lift.
    pub fn lifting(&self) -> Option<usize> {
        if let Phase::Transfer(transfer) = &self.phase { transfer.lifts } else { None }
    }

    /// A foot is due to lift, and waits for the weight to leave it.
    pub fn waits(&self) -> bool {
        matches!(self.phase, Phase::Transfer(it) if it.lifts.is_some() && it.elapsed >= it.duration)
    }

    pub fn support(&self) -> SupportRegion {
        let feet = self.swinging().map_or(self.feet, |step| [self.feet[1 - step.side]; 2]);
        SupportRegion { feet, half_size: self.half_size }
    }

    /// Moves on by a tick.
    pub fn advance(&mut self, chooser: &mut StepChooser, scene: &Scene) {
        match self.phase {
            Phase::Transfer(transfer) => self.transfer(transfer, chooser, scene),
            Phase::Swing(step) => self.swing(step, chooser, scene),
        }
    }

    /// The feet as the next step is planned from them.
    fn footholds(&self) -> [Foothold; 2] {
        let mut feet =
            [LEFT, RIGHT].map(|side| Foothold { yaw: self.yaws[side], ..self.feet[side] });
        self.swinging().into_iter().for_each(|step| feet[step.side] = step.planned);
        feet
    }

    /// The ground between the feet.
    pub fn ground(&self) -> Vec3 {
        let [left, right] = self.soles.map(|sole| sole.at(self.clock).point);
        left.lerp(&right, 0.5).xy().push(left.z.min(right.z))
    }
}
