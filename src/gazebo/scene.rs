//! The world round the robot: physics, light, the floor and the stairs.

use super::Plan;
use super::sdf::{self, Element};
use limber_core::math::{Iso, Vec2, Vec3};
use limber_core::rig::description::{Geometry, Shape};
use std::path::Path;

/// Gazebo gives its poses the world's name as their frame, and limber's world is `odom`.
pub const WORLD: &str = "odom";
/// Two shapes collide if their masks share a bit.
const TERRAIN: u16 = 1;
pub const OFF_TERRAIN: u16 = !TERRAIN;
/// The visibility flag of what is drawn for people, and that the depth camera does not see.
pub const MARKER: u32 = 2;

// Metres on a human-sized rig.
const RUN_UP: f64 = 1.2;
const RISE: f64 = 0.15;
const TREAD: f64 = 0.32;
const WIDTH: f64 = 1.6;
const LANDING: f64 = 2.0;
const FLOOR: f64 = 60.0;
/// Between where the robot starts, and the stairs or the floor's edge.
const ROOM: f64 = 0.3;

/// A flight that rises along x, straight ahead of the origin, and ends in a landing.
#[derive(Debug, Clone, Copy)]
pub struct Stairs {
    pub steps: u32,
    pub rise: f64,
    pub tread: f64,
    scale: f64,
}

impl Stairs {
    pub fn new(steps: u32, rise: Option<f64>, tread: Option<f64>, scale: f64) -> Self {
        let (rise, tread) = (rise.unwrap_or(RISE * scale), tread.unwrap_or(TREAD * scale));
        Self { steps, rise, tread, scale }
    }

    /// A place to stand, well clear of the landing's edges.
    pub fn top(&self) -> Vec3 {
        let x = self.riser(self.steps.saturating_sub(1)) + 0.3 * LANDING * self.scale;
        Vec3::new(x, 0.0, f64::from(self.steps) * self.rise)
    }

    pub fn check_start(&self, at: Vec2) -> Result<(), String> {
        let (room, edge) = (ROOM * self.scale, FLOOR * self.scale / 2.0);
        let (near, side) = (self.riser(0), WIDTH * self.scale / 2.0);
        let in_the_way =
            |&end: &f64| (near - room..end + room).contains(&at.x) && at.y.abs() < side + room;
        match self.end().filter(in_the_way) {
            Some(end) => Err(format!(
                "--start: the stairs are in the way, from x = {near:.2} to {end:.2} m and {side:.2} m \
                 to each side; start {room:.2} m or more from them"
            )),
            None if at.amax() > edge - room => {
                Err(format!("--start: the floor ends {edge:.1} m from the origin"))
            }
            None => Ok(()),
        }
    }

    /// The x of the landing's far edge, if there are any steps.
    fn end(&self) -> Option<f64> {
        Some(self.riser(self.steps.checked_sub(1)?) + LANDING * self.scale)
    }

    fn riser(&self, step: u32) -> f64 {
        RUN_UP * self.scale + f64::from(step) * self.tread
    }

    fn model(&self) -> Option<Element> {
        let end = self.end()?;
        // Slab on slab, so that no tread has a seam for a foot to catch on.
        let slab = |step: u32| {
            let size = Vec3::new(end - self.riser(step), WIDTH * self.scale, self.rise);
            let center = Vec3::new(end - size.x / 2.0, 0.0, (f64::from(step) + 0.5) * self.rise);
            let shade = if step.is_multiple_of(2) { 1.0 } else { 0.88 };
            block(center, size, [0.45, 0.58, 0.72].map(|channel| channel * shade))
        };
        Some(fixture("stairs", (0..self.steps).map(slab)))
    }
}

pub fn block(center: Vec3, size: Vec3, colour: [f64; 3]) -> Shape {
    Shape { shape_to_link: center.into(), geometry: Geometry::Box { size }, colour: Some(colour) }
}

/// A model that does not move.
pub fn fixture(name: &str, shapes: impl IntoIterator<Item = Shape>) -> Element {
    let parts = shapes.into_iter().enumerate().flat_map(|(index, shape)| {
        let collision = sdf::collision(format!("collision_{index}"), &shape)
            .set("surface/contact/collide_bitmask", TERRAIN);
        [sdf::visual(format!("visual_{index}"), &shape), collision]
    });
    let link = Element::named("link", "link").with_all(parts);
    Element::named("model", name).set("static", true).with(link)
}

pub fn world(plan: &Plan, model_file: &Path) -> Element {
    let physics = Element::named("physics", "limber")
        .attribute("type", "dart")
        .set("max_step_size", plan.step)
        .set("real_time_factor", plan.real_time_factor);
    let systems = ["Physics", "UserCommands", "SceneBroadcaster"];
    let sun = Element::named("light", "sun")
        .attribute("type", "directional")
        .set("direction", "0.35 0.5 -0.8")
        .set("diffuse", "0.75 0.74 0.7 1")
        .set("cast_shadows", true);
    let side = FLOOR * plan.rig.anatomy.scale;
    let center = Vec3::z() * (floor_height(plan) - 0.5);
    let floor = block(center, Vec3::new(side, side, 1.0), [0.8, 0.8, 0.78]);
    Element::named("world", WORLD)
        .with(physics)
        .with_all(systems.map(Element::system))
        .with(Element::system("Sensors").set("render_engine", "ogre2"))
        .set("scene/ambient", "0.55 0.55 0.58 1")
        .set("scene/background", "0.85 0.9 0.95 1")
        .set("scene/grid", false)
        .with(sun)
        .with(fixture("floor", [floor]))
        .with_all(plan.stairs.and_then(|stairs| stairs.model()))
        .set("include/uri", format!("file://{}", model_file.display()))
}

/// A robot without legs stays where its URDF puts it, so the floor goes clear below it.
fn floor_height(Plan { rig, stairs, base_to_world, .. }: &Plan) -> f64 {
    if stairs.is_some() {
        return 0.0;
    }
    let mut links = vec![Iso::identity(); rig.links.len()];
    rig.forward(base_to_world, &rig.rest, &mut links);
    links.iter().map(|link| link.translation.z).fold(0.0, f64::min) - 0.2 * rig.anatomy.scale
}
