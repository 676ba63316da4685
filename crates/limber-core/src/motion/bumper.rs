//! Ends a walk before the rig file's obstacles: the arms can dodge one, but the trunk cannot.

use crate::math::{Capsule, Iso, Vec2, Vec3, transform_point};
use crate::rig::Rig;

/// Metres at scale 1: the body, as an upright cylinder; and how far it looks ahead besides `NOTICE` seconds.
const RADIUS: f64 = 0.25;
const HEIGHT: f64 = 1.6;
const AHEAD: f64 = 0.15;
const NOTICE: f64 = 1.0;

#[derive(Debug, Default)]
pub struct Bumper {
    /// The last way that the robot was to go was blocked.
    pub is_pressed: bool,
}

impl Bumper {
    /// `ground` and `velocity` are in the plan. Returns whether that way is blocked.
    pub fn blocks(&mut self, rig: &Rig, plan_to_odom: &Iso, ground: &Vec3, velocity: Vec2) -> bool {
        let Some(way) = velocity.try_normalize(1e-3) else { return false };
        let (scale, here) = (rig.anatomy.scale, transform_point(plan_to_odom, ground));
        let ahead = plan_to_odom.rotation * (velocity * NOTICE + way * AHEAD * scale).push(0.0);
        let [from, to] = [here, here + ahead].map(|end| end.xy().push(0.0));
        let mut outlines =
            rig.volume.obstacles().filter_map(|it| it.outline(here.z, HEIGHT * scale));
        self.is_pressed = outlines.any(|outline| {
            let [own, other] = Capsule { from, to, radius: 0.0 }.nearest(&outline);
            // What is nearest to where the robot stands is being left behind.
            (own - other).norm() < RADIUS * scale + outline.radius && (own - from).norm() > 1e-3
        });
        self.is_pressed
    }
}
