//! What the robot keeps clear of: itself, and fixed obstacles.

use crate::error::Error;
use crate::math::{Iso, Quat, Vec3, iso};
use crate::rig::description::Geometry;
use crate::rig::options::{Point, Positive};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// No side or radius of an obstacle is longer, in metres.
const MAX_OBSTACLE_SIZE: f64 = 20.0;

#[derive(Debug, Clone, SmartDefault, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CollisionSettings {
    /// Off, nothing is kept apart.
    #[default = true]
    pub avoid: bool,
    /// Off, a link's visual shapes count only where its collision shapes say nothing of its shell.
    #[default = true]
    pub visuals: bool,
    /// Links or obstacles that may touch, with all that is fixed to them.
    pub ignore: Vec<[String; 2]>,
}

/// A fixed solid in `odom`. It has one of `box`, `cylinder` and `sphere`, centred on `position`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    /// The lengths of its sides.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub cuboid: Option<[Positive; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cylinder: Option<Cylinder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sphere: Option<Sphere>,
    pub position: Point,
    /// Roll, pitch and yaw, as in a URDF.
    #[serde(default)]
    pub rpy: Point,
}

/// Along z.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cylinder {
    pub radius: Positive,
    pub length: Positive,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sphere {
    pub radius: Positive,
}

impl Obstacle {
    pub fn to_odom(&self) -> Iso {
        iso(self.position.0, Quat::from_euler_angles(self.rpy.0.x, self.rpy.0.y, self.rpy.0.z))
    }

    pub fn geometry(&self) -> Geometry {
        match (self.cuboid, self.cylinder) {
            (Some(sides), _) => Geometry::Box { size: Vec3::from(sides.map(|side| side.0)) },
            (_, Some(it)) => Geometry::Cylinder { radius: it.radius.0, length: it.length.0 },
            _ => Geometry::Sphere { radius: self.sphere.map_or(0.0, |it| it.radius.0) },
        }
    }

    pub(crate) fn check(&self, name: &str) -> Result<(), Error> {
        let sizes = [
            self.cuboid.map(|[x, y, z]| x.0.max(y.0).max(z.0)),
            self.cylinder.map(|it| it.radius.0.max(it.length.0)),
            self.sphere.map(|it| it.radius.0),
        ];
        let problem = match Vec::from_iter(sizes.into_iter().flatten())[..] {
            [size] if size <= MAX_OBSTACLE_SIZE => return Ok(()),
            [size] => format!("measures {size}; sizes are in metres, up to {MAX_OBSTACLE_SIZE}"),
            _ => "needs one shape: `box: [x, y, z]`, `cylinder: {radius: r, length: l}` or \
                  `sphere: {radius: r}`"
                .into(),
        };
        Err(Error::about(name, format!("obstacles: `{name}` {problem}")))
    }
}
