//! Both feet on the ground, until the weight has left one of them or the capture point escapes.

use super::{Phase, SHIFT, SWING, Scene, Steps};
use crate::math::Vec2;
use crate::motion::gait::chooser::StepChooser;
use crate::motion::gait::foothold::{Foothold, turned};
use crate::rig::{LEFT, RIGHT};

/// Seconds at scale 1: the least time on both feet, and the longest wait for the weight.
const LEAST_OVERLAP: f64 = 0.029;
const LONGEST_WAIT: f64 = 0.39;
/// Seconds for which a blow shakes the joints, and what is measured may point the wrong way.
const SHOCK: f64 = 0.011;
/// The share of the soles beyond which the capture point has escaped.
const HOLDING: f64 = 0.98;
/// Metres at scale 1 by which the capture point may lag when a foot lifts. Before a steep swing it is
/// less, and a share of half the sole's width.
const MOST_LAG: f64 = 0.029;
const STEEP_LAG: f64 = 0.0043;
const STEEP_SHARE: f64 = 0.46;
/// With one foot that far ahead of the other, a lag along them counts too, less a share of half a sole.
const APART: f64 = 0.12;
const LONGWAYS: f64 = 0.44;

/// The weight goes from where it was to the foot that is to stay, or to between the feet.
#[derive(Debug, Clone, Copy)]
pub struct Transfer {
    /// The centre of pressure at the start, and halfway if it does not go straight.
    pub(super) from: Vec2,
    pub(super) via: Option<Vec2>,
    pub(super) elapsed: f64,
    pub(super) duration: f64,
    /// Seconds since a foot landed, and for which the capture point has been beyond the soles.
    pub since_landing: f64,
    pub(super) escaped: f64,
    /// The foot that is to lift.
    pub(super) lifts: Option<usize>,
}

impl Steps {
    pub(super) fn transfer(
        &mut self,
        mut transfer: Transfer,
        chooser: &mut StepChooser,
        scene: &Scene,
    ) {
        let Scene { ground, pendulum, period, .. } = *scene;
        let (geometry, stands, capture) =
            (ground.geometry, self.stands(), pendulum.capture_point());
        // A first step for which the weight is still shifting is not taken.
        if scene.halts && transfer.via.is_some() {
            self.preview.forget();
        }
        if stands {
            chooser.steering.velocity = Default::default();
            if !scene.halts && !self.preview.is_searching() && self.preview.pause <= 0.0 {
                self.preview.look(chooser, ground, scene.intent, &self.footholds(), true);
            }
        }
        self.preview.advance(chooser, ground, stands, period);
        let lifts = self.preview.next.map(|next| next.request.side);
        if lifts != transfer.lifts {
            transfer = self.shift_weight(transfer, lifts, scene);
        }
        let is_held = (capture - self.support().nearest(capture, HOLDING)).norm() < 1e-6;
        transfer.escaped = if is_held { 0.0 } else { transfer.escaped + period };
        transfer.since_landing += period;
        let lag = lifts.map_or(0.0, |side| self.lag(side, &transfer, scene));
        transfer.elapsed += period * if lifts.is_some() && lag < 0.0 { 3.0 } else { 1.0 };
        self.phase = Phase::Transfer(transfer);

        // A swing over a riser cannot be cut short, so only the stance foot can make up for a lag.
        let is_steep = self.preview.next.is_some_and(|next| next.flight.is_steep);
        let most_lag = if is_steep {
            STEEP_LAG + STEEP_SHARE * self.half_size.y / geometry.scale
        } else {
            MOST_LAG
        };
        let may_lift = transfer.since_landing > LEAST_OVERLAP * self.beat;
        let overtime = (transfer.elapsed - transfer.duration) / self.beat;
        let is_due = overtime >= 0.0
            && (lag < most_lag || overtime > LONGEST_WAIT)
            && !self.preview.is_searching();
        if may_lift && transfer.escaped > SHOCK {
            self.catch(transfer.since_landing < SWING * self.beat, chooser, scene);
        } else if let Some(next) = self.preview.next.filter(|_| may_lift && is_due) {
            self.lift(self.step_to(&next, ground), Some(&next), chooser, scene);
        }
    }

    /// A new transfer, for a step that was not foreseen or is not to be.
    fn shift_weight(&mut self, old: Transfer, lifts: Option<usize>, scene: &Scene) -> Transfer {
        let (geometry, omega, capture) =
            (scene.ground.geometry, scene.pendulum.omega, scene.pendulum.capture_point());
        let from = old.planned(&self.feet);
        let mut new =
            Transfer { from, via: None, elapsed: 0.0, duration: SHIFT * self.beat, lifts, ..old };
        if lifts.is_none() {
            let feet = self.footholds();
            self.trajectory.stand(self.clock, self.clock + new.duration, feet.each_ref());
        } else {
            // The capture point that is planned starts where the real one is.
            let [at_zero, at_one] = [0.0, 1.0].map(|via| {
                self.phase = Phase::Transfer(Transfer { via: Some(Vec2::repeat(via)), ..new });
                self.cop(geometry).at(0.0, omega).1
            });
            new.via =
                Some(self.support().nearest((capture - at_zero) / (at_one.x - at_zero.x), 0.6));
        }
        self.phase = Phase::Transfer(new);
        new
    }

    /// In metres at scale 1: how far the capture point is from letting that foot lift.
    fn lag(&self, side: usize, transfer: &Transfer, scene: &Scene) -> f64 {
        let (geometry, pendulum, stance) =
            (scene.ground.geometry, scene.pendulum, self.feet[1 - side]);
        let time_left = (transfer.duration - transfer.elapsed).max(0.0);
        let local = |it: Vec2| turned(it, -stance.yaw) / geometry.scale;
        let way = local((stance.point - self.feet[side].point).xy());
        let lag =
            local(self.cop(geometry).at(time_left, pendulum.omega).1 - pendulum.capture_point());
        let across = lag.y * way.y.signum();
        let along = lag.x * way.x.signum() - LONGWAYS * self.half_size.x / geometry.scale;
        if way.x.abs() > APART { across.max(along) } else { across }
    }
}

impl Transfer {
    pub(super) fn still(feet: &[Foothold; 2]) -> Self {
        let from = feet[LEFT].point.lerp(&feet[RIGHT].point, 0.5).xy();
        Self {
            from,
            via: None,
            elapsed: 0.0,
            duration: 0.0,
            since_landing: SHIFT,
            escaped: 0.0,
            lifts: None,
        }
    }

    /// About where it has the centre of pressure now.
    fn planned(&self, feet: &[Foothold; 2]) -> Vec2 {
        let to = self.lifts.map_or(Self::still(feet).from, |side| feet[1 - side].point.xy());
        self.from.lerp(
            &to,
            (self.elapsed / self.duration.max(1e-9)).min(1.0).max(f64::from(self.duration == 0.0)),
        )
    }
}
