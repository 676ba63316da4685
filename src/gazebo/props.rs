//! The show, played by Gazebo's own systems: a target to watch, a goal to walk to, and a ball that
//! is thrown when the robot gets there. A reset starts it again.

use super::scene::{self, MARKER, WORLD};
use super::sdf::{self, Element};
use super::{Plan, camera, links, model};
use limber_core::math::{Iso, Vec3, transform_point};
use limber_core::rig::description::{Geometry, Shape};
use std::path::Path;

const GRAVITY: f64 = 9.8;
const ARRIVALS: &str = "/model/goal/arrivals";
/// Radians a second, round its circle.
const TARGET_SPIN: f64 = 0.9;
/// Milliseconds from the robot's arrival to the throw, in which it comes to a stand.
const THROW_DELAY: u32 = 2000;
/// With no delay, Gazebo 8's TriggeredPublisher wakes its worker before it counts the service call,
/// and now and then the call is never made.
const SPAWN_DELAY: u32 = 500;
// Metres, kilograms and seconds, for a human-sized rig.
const TARGET_DISTANCE: f64 = 2.0;
const TARGET_CIRCLE: f64 = 0.4;
const BALL_RADIUS: f64 = 0.1;
const BALL_MASS: f64 = 2.5;
const BALL_DISTANCE: f64 = 1.6;
const BALL_FLIGHT: f64 = 0.3;

/// A ball that circles in an upright plane ahead of where the robot ends up.
pub fn target(plan: &Plan) -> Element {
    let (rig, scale) = (plan.rig, plan.rig.anatomy.scale);
    let eyes = rig.anatomy.sight();
    let eyes = eyes.map(|ray| transform_point(&rig.link_to_base(ray.link, &rig.rest), &ray.origin));
    let top = plan.stairs.map_or(Vec3::zeros(), |stairs| stairs.top());
    let ahead = Vec3::new(TARGET_DISTANCE, 0.0, -TARGET_CIRCLE) * scale + eyes.unwrap_or_default();
    let lowest = Iso::from(top) * plan.base_to_world * Iso::from(ahead);
    // Both are in the model's own frame, which turns as it goes.
    let motion = Element::system("VelocityControl")
        .set("initial_linear", sdf::numbers(&(Vec3::y() * TARGET_SPIN * TARGET_CIRCLE * scale)))
        .set("initial_angular", sdf::numbers(&(Vec3::x() * TARGET_SPIN)));
    let link = marker(&sphere(0.07 * scale, [0.1, 0.75, 0.3])).set("gravity", false);
    let poses = model::pose_publisher(50, false);
    Element::named("model", "target").pose(&lowest).with_all([link, motion, poses])
}

/// The goal on the landing, and the post on its left where a ball appears and is thrown from.
pub fn goal(plan: &Plan, top: Vec3, ball_file: &Path) -> Vec<Element> {
    let scale = plan.rig.anatomy.scale;
    let disc = Geometry::Cylinder { radius: 0.3 * scale, length: 0.002 * scale };
    let disc = Shape { geometry: disc, ..sphere(0.0, [0.95, 0.8, 0.3]) };
    let region = Vec3::new(0.4, 0.8, 4.0) * scale;
    let detector = Element::system("PerformerDetector")
        .set("topic", ARRIVALS)
        .set("geometry/box/size", sdf::numbers(&region));
    let goal = Element::named("model", "goal").set("static", true).at(top);
    let goal = goal.with_all([marker(&disc), model::pose_publisher(1, false), detector]);
    let performer = Element::named("performer", "walker")
        .set("ref", model::NAME)
        .set("geometry/box/size", sdf::numbers(&Vec3::repeat(0.02 * scale)));
    let performers =
        Element::named("plugin", "gz::sim").attribute("filename", "dummy").with(performer);

    let (start, radius) = (ball_start(plan, top), BALL_RADIUS * scale);
    let post = Vec3::new(radius / 2.0, radius / 2.0, start.z - radius);
    let post = scene::block(start.xy().push(post.z / 2.0), post, [0.3; 3]);
    let wrenches = Element::system("ApplyLinkWrench");
    let post = scene::fixture("post", [post]);
    let props = [goal, performers, post, spawn(ball_file), throw(plan, start)];
    // A free robot's world has that system already.
    props.into_iter().chain((!plan.is_free).then_some(wrenches)).collect()
}

/// Gazebo 8 silences every contact sensor at a reset, and finds only those of models that are new.
/// So the ball is spawned for each throw, and has a sensor of its own.
pub fn ball(plan: &Plan, top: Vec3) -> Element {
    let scale = plan.rig.anatomy.scale;
    let (radius, mass) = (BALL_RADIUS * scale, BALL_MASS * scale);
    let shape = |share: f64| sphere(share * radius, [0.85, 0.15, 0.12]);
    // The skin meets only the robot, so that the sensor has nothing else to report.
    let skin = sdf::collision("skin", &shape(1.0))
        .set("surface/contact/collide_bitmask", scene::OFF_TERRAIN)
        .set("surface/bounce/restitution_coefficient", 0.5);
    let link = Element::named("link", "limber_ball")
        .with(sdf::round_inertial(mass, 0.4 * mass * radius * radius))
        .with_all([sdf::visual("visual", &shape(1.0)), skin, sdf::collision("core", &shape(0.95))])
        .with(links::contact_sensor(["skin".into()]));
    Element::named("model", "ball").at(ball_start(plan, top)).with(link)
}

fn ball_start(plan: &Plan, top: Vec3) -> Vec3 {
    let chest = plan.base_to_world.translation.z + camera::chest_height(plan.rig);
    top + Vec3::new(0.0, BALL_DISTANCE * plan.rig.anatomy.scale, chest)
}

fn on_arrival() -> Element {
    let input =
        Element::new("input").attribute("type", "gz.msgs.Pose").attribute("topic", ARRIVALS);
    Element::system("TriggeredPublisher").with(input)
}

fn spawn(file: &Path) -> Element {
    let quoted = serde_json::Value::from(file.to_string_lossy());
    let service = Element::named("service", format!("/world/{WORLD}/create"))
        .attribute("reqType", "gz.msgs.EntityFactory")
        .attribute("repType", "gz.msgs.Boolean")
        .attribute("reqMsg", format!("sdf_filename: {quoted}"))
        .attribute("timeout", 5000);
    on_arrival().with(service).set("delay_ms", SPAWN_DELAY)
}

/// The force lasts for one step, and the ball arrives at the height that it left from.
fn throw(plan: &Plan, start: Vec3) -> Element {
    let scale = plan.rig.anatomy.scale;
    let flight = BALL_FLIGHT * scale.sqrt();
    let [y, z] = [-start.y / flight, GRAVITY * flight / 2.0]
        .map(|speed| speed * BALL_MASS * scale / plan.step);
    let output = Element::new("output")
        .attribute("type", "gz.msgs.EntityWrench")
        .attribute("topic", format!("/world/{WORLD}/wrench"))
        .text(format!(
            "entity {{name: 'ball' type: MODEL}} wrench {{force {{y: {y:.3} z: {z:.3}}}}}"
        ));
    on_arrival().with(output).set("delay_ms", THROW_DELAY)
}

fn sphere(radius: f64, colour: [f64; 3]) -> Shape {
    let geometry = Geometry::Sphere { radius };
    Shape { shape_to_link: Iso::identity(), geometry, colour: Some(colour) }
}

fn marker(shape: &Shape) -> Element {
    let visual = sdf::visual("visual", shape).set("visibility_flags", MARKER);
    Element::named("link", "link").with(visual)
}
