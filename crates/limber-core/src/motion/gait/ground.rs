//! The gait's questions to the terrain: what a foot would rest on, what is in the body's way, and why
//! there is no way on.

use super::StopReason;
use super::blind_zone::BlindZone;
use super::foothold::{Foothold, direction};
use super::geometry::LegGeometry;
use crate::math::Vec2;
use crate::terrain::{Band, Patch, Placed, Support, Unsupported};

/// The space that the body needs ahead of the toes, and either side of its line, at scale 1.
const BODY_REACH: Vec2 = Vec2::new(0.16, 0.17);

/// At the toe, at scale 1.
const FOOT_THICKNESS: f64 = 0.045;

#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub terrain: Placed<'a>,
    pub geometry: &'a LegGeometry,
    /// The only unseen ground that bears a foot. With none, all of it does, level with the foot that stands.
    pub blind_zone: Option<&'a BlindZone>,
    /// The way that the step in question takes the body, if it takes it anywhere.
    pub travel: Option<Vec2>,
}

impl Ground<'_> {
    /// The heights that a trace from `stance` looks between at `at`. They follow the slope under
    /// that foot and end a step above it, so a table top or a ceiling is never the floor.
    pub fn band(&self, stance: &Foothold, at: Vec2) -> Band {
        let step = self.geometry.max_rise;
        let expected = stance.height_at(at).clamp(stance.point.z - step, stance.point.z + step);
        let reach = step + self.geometry.max_slope.min(1.0) * self.geometry.sole_half_size.x;
        Band {
            low: expected.min(stance.point.z) - reach,
            high: expected.max(stance.point.z) + reach,
        }
    }

    pub fn support(&self, stance: &Foothold, patch: &Patch) -> Result<Support, Unsupported> {
        let assumed = match self.blind_zone {
            Some(zone) => zone.level_under(&self.terrain, patch, self.travel),
            None => Some(stance.point.z),
        };
        self.terrain.support(patch, self.band(stance, patch.center), assumed)
    }

    /// How far from `at` unseen ground may be crossed along `travel`.
    fn assumed_span(&self, at: Vec2, travel: Vec2) -> f64 {
        self.blind_zone.map_or(f64::INFINITY, |zone| zone.span(&self.terrain, at, travel))
    }

    /// What the body would walk into between `from` and a little past `to`, over ground at `floor`.
    pub fn obstruction(
        &self,
        from: Vec2,
        to: Vec2,
        travel: Vec2,
        floor: f64,
    ) -> Option<StopReason> {
        let mut reach = BODY_REACH * self.geometry.scale;
        reach.x += self.geometry.sole_half_size.x;
        let length = (to - from).dot(&travel).max(0.0) + reach.x;
        let patch = Patch {
            center: to + travel * (reach.x - 0.5 * length),
            yaw: travel.y.atan2(travel.x),
            half_size: Vec2::new(0.5 * length, reach.y),
        };
        // Above the next stair, and above any slope that can be walked up.
        let low = floor + 1.25 * self.geometry.max_rise.max(reach.x * self.geometry.max_slope);
        let solid_up_to =
            |height: f64| self.terrain.highest(&patch, Band { low, high: low.max(floor + height) });
        solid_up_to(self.geometry.head_height)?;
        Some(if solid_up_to(self.geometry.height).is_some() {
            StopReason::Wall
        } else {
            StopReason::Ceiling
        })
    }

    /// Whether something too tall to step over stands between two footholds.
    pub fn is_walled(&self, from: &Foothold, to: &Foothold) -> bool {
        let path = (to.point - from.point).xy();
        let Some(along) = path.try_normalize(1e-3) else { return false };
        let forward = direction(to.yaw);
        let half_width = Vec2::new(forward.perp(&along), forward.dot(&along))
            .abs()
            .dot(&self.geometry.sole_half_size);
        let patch = Patch {
            center: from.point.xy() + 0.5 * path,
            yaw: along.y.atan2(along.x),
            half_size: Vec2::new(0.5 * path.norm(), half_width),
        };
        let low = from.point.z.max(to.point.z) + self.geometry.max_rise;
        self.terrain.highest(&patch, Band { low, high: low + 0.5 * self.geometry.height }).is_some()
    }

    /// How far the heel may be asked to rise. The top of the foot swings forwards past the toe as it
    /// does, and must not meet a riser.
    pub fn heel_room(&self, foothold: &Foothold) -> f64 {
        let (scale, half) = (self.geometry.scale, self.geometry.sole_half_size);
        let is_clear = |angle: &f64| {
            let reach = FOOT_THICKNESS * scale * angle.sin();
            let center = foothold.point.xy() + direction(foothold.yaw) * (half.x + 0.5 * reach);
            let patch =
                Patch { center, yaw: foothold.yaw, half_size: Vec2::new(0.5 * reach, half.y) };
            let low = foothold.height_at(center) + 0.05 * scale;
            self.terrain.highest(&patch, Band { low, high: low + self.geometry.max_rise }).is_none()
        };
        [0.9, 0.55, 0.3].into_iter().find(is_clear).unwrap_or(0.1)
    }

    /// Whether the ground ends just past `foothold`'s toe along `travel`, with nothing beyond to step to.
    pub fn is_brink(&self, foothold: &Foothold, travel: Vec2) -> bool {
        let forward = direction(foothold.yaw);
        let toe = Vec2::new(forward.dot(&travel), forward.perp(&travel))
            .abs()
            .dot(&self.geometry.sole_half_size);
        (1..=8).all(|sample| {
            let at = foothold.point.xy()
                + travel * (toe + f64::from(sample) * 0.06 * self.geometry.scale);
            match self.terrain.trace_down(at, self.band(foothold, at)) {
                Err(Unsupported::Unseen) => self.assumed_span(at, travel) == 0.0,
                found => found == Err(Unsupported::Drop),
            }
        })
    }

    /// The speed from which the robot can slow to a careful walk before the first thing along `travel`
    /// that is not nearly level ground.
    pub fn safe_speed(&self, stance: &Foothold, from: Vec2, travel: Vec2) -> f64 {
        let scale = self.geometry.scale;
        let assumed = self.assumed_span(from, travel);
        if self.terrain.revision() == 0 && assumed > 0.0 {
            return f64::INFINITY;
        }
        // Short steps on a steep slope, or the ankles could not follow it.
        let careful =
            self.geometry.careful_speed * (1.4 - 1.4 * stance.slope.norm()).clamp(0.4, 1.0);
        let (mut height, spacing) = (stance.point.z, 0.1 * scale);
        for sample in 0..30 {
            let distance = f64::from(sample) * spacing;
            let band =
                Band { low: height - self.geometry.max_rise, high: height + self.geometry.height };
            let found = match self.terrain.trace_down(from + travel * distance, band) {
                Err(Unsupported::Unseen) if distance < assumed => Ok(height),
                found => found,
            };
            match found {
                Ok(found) if (found - height).abs() < 0.02 * scale.max(0.7) => {
                    height += 0.7 * (found - height)
                }
                _ => return careful + 0.85 * (distance - 0.5 * scale).max(0.0),
            }
        }
        f64::INFINITY
    }

    /// Why no foothold was found along `travel` from the foot at `from`, as far as the ground's
    /// profile tells. `None` when the profile has nothing to step over.
    pub fn barrier(&self, stance: &Foothold, from: Vec2, travel: Vec2) -> Option<StopReason> {
        let (scale, step) = (self.geometry.scale, self.geometry.max_rise);
        let assumed = self.assumed_span(from, travel);
        let height_at = |sample: i32| {
            let distance = f64::from(sample) * 0.04 * scale;
            let at = from + travel * distance;
            let (sloped, level) = (stance.height_at(at), stance.point.z);
            match self.terrain.trace_down(at, self.band(stance, at)) {
                Ok(height) if height > sloped.max(level) + step => Err(Unsupported::Wall),
                Ok(height) if height < sloped.min(level) - step => Err(Unsupported::Drop),
                Err(Unsupported::Unseen) if distance < assumed => Ok(stance.point.z),
                found => found,
            }
        };
        let first = (0..18).find(|sample| height_at(*sample).is_err())?;
        // The first cells past an edge are often hidden by it.
        let beyond = (first..first + 12).filter_map(|sample| height_at(sample).err());
        let seen = beyond.into_iter().find(|why| *why != Unsupported::Unseen);
        let resumes = (first..first + 50)
            .any(|sample| height_at(sample).is_ok() && height_at(sample + 2).is_ok());
        Some(match seen {
            Some(Unsupported::Wall) => StopReason::Wall,
            Some(Unsupported::Uneven) => StopReason::Uneven,
            _ if resumes => StopReason::Gap,
            Some(_) => StopReason::Drop,
            None => StopReason::Unseen,
        })
    }
}
