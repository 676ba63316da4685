//! Reads a ros2_control controllers file: which topics to command, with which joints in which order.

use crate::yaml;
use itertools::Itertools;
use limber_core::Error;
use limber_core::error::find_name;
use serde_json::Value;
use std::collections::BTreeMap;

const MANAGER: &str = "controller_manager";
const PARAMETERS: &str = "ros__parameters";
/// The controller manager's own default, in hertz.
const UPDATE_RATE: f64 = 100.0;
const DRIVABLE: &str = "limber drives a JointTrajectoryController, a JointGroupPositionController, \
    or a ForwardCommandController whose `interface_name` is position";

#[derive(Debug, PartialEq)]
pub struct RosController {
    pub name: String,
    pub topic: String,
    pub kind: Kind,
    /// Places among the commanded joints, in the controller's order.
    pub joints: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Trajectory(Sampling),
    Forward,
}

/// The settings that decide what a trajectory controller makes of a message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sampling {
    /// Hertz.
    pub update_rate: f64,
    /// False under `interpolation_method: none`.
    pub interpolates: bool,
    /// Whether it has these command interfaces. Both are true if the file does not say.
    pub velocity: bool,
    pub effort: bool,
}

impl Sampling {
    /// Whether the file gives it an effort interface, which never goes with one for velocity.
    pub fn takes_efforts(self) -> bool {
        self.effort && !self.velocity
    }
}

/// One node's parameters.
struct Section<'a> {
    /// Empty where the file gives none, or a wildcard.
    namespace: String,
    name: String,
    parameters: &'a Value,
}

struct ControllersFile<'a> {
    text: &'a str,
    source: &'a str,
    sections: Vec<Section<'a>>,
    /// Where the controllers are, if the file puts them all outside the node's namespace.
    elsewhere: Option<String>,
}

/// The controllers that are `wanted`, or else all that can be driven. `joints` are the commanded
/// ones, and `namespace` is the node's.
pub fn parse(
    text: &str,
    source: &str,
    wanted: &[String],
    joints: &[String],
    namespace: &str,
) -> Result<Vec<RosController>, Error> {
    let document: Value = yaml::parse_foreign(text, source)?;
    let mut sections = Vec::new();
    collect(&document, "", &mut sections);
    let mut file = ControllersFile { text, source, sections, elsewhere: None };
    file.choose_namespace(namespace.trim_matches('/'))?;
    let controllers = file.controllers(wanted, joints)?;
    file.refuse_overlap(&controllers, joints)?;
    Ok(controllers)
}

/// ROS takes a node's name as one key, or as a key for each of its parts.
fn collect<'a>(value: &'a Value, path: &str, sections: &mut Vec<Section<'a>>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        if key != PARAMETERS {
            collect(inner, &format!("{path}/{}", key.trim_matches('/')), sections);
            continue;
        }
        let (namespace, name) = path.rsplit_once('/').unwrap_or_default();
        let namespace = if namespace.contains('*') { "" } else { namespace.trim_matches('/') };
        let (namespace, name) = (namespace.to_owned(), name.to_owned());
        sections.push(Section { namespace, name, parameters: inner });
    }
}

/// ROS takes a parameter's name in the same ways: as one key with dots, or nested.
fn nested<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    let mut splits = key.match_indices('.').map(|(at, _)| (&key[..at], &key[at + 1..]));
    value.get(key).or_else(|| splits.find_map(|(outer, inner)| nested(value.get(outer)?, inner)))
}

impl ControllersFile<'_> {
    fn error(&self, word: &str, message: &str) -> Error {
        yaml::place(self.text, self.source, Error::about(word, message))
    }

    /// One file may describe several robots.
    fn choose_namespace(&mut self, own: &str) -> Result<(), Error> {
        let managers = self.sections.iter().filter(|section| section.name == MANAGER);
        let mut namespaces = managers.map(|it| it.namespace.clone()).sorted().dedup().collect_vec();
        if !namespaces.iter().any(|namespace| namespace.is_empty() || namespace == own) {
            if namespaces.len() > 1 {
                let listed = namespaces.join(", /");
                let message =
                    format!("it has managers in /{listed}; start the node in one of those");
                return Err(self.error(MANAGER, &message));
            }
            self.elsewhere = namespaces.pop();
        }
        let chosen = self.elsewhere.as_deref().unwrap_or(own);
        self.sections.retain(|section| section.namespace.is_empty() || section.namespace == chosen);
        Ok(())
    }

    /// A section that names the node, and its namespace, wins over a wildcard.
    fn parameter(&self, node: &str, key: &str) -> Option<&Value> {
        let applies = |section: &&Section| section.name == node || section.name.starts_with('*');
        let values = self.sections.iter().filter(applies).filter_map(|section| {
            let rank = (section.name == node, section.namespace.len());
            Some((rank, nested(section.parameters, key)?))
        });
        values.max_by_key(|(rank, _)| *rank).map(|(_, value)| value)
    }

    /// By name. A type stands under the manager, nested or with a dot, or in the controller's section.
    fn types(&self) -> BTreeMap<&str, &str> {
        let mut types = BTreeMap::new();
        for Section { name, parameters, .. } in &self.sections {
            let is_manager = name == MANAGER || name.starts_with('*');
            for (key, value) in parameters.as_object().into_iter().flatten() {
                let (name, kind) = match key.strip_suffix(".type") {
                    Some(name) if is_manager => (name, value),
                    None if is_manager => (key.as_str(), &value["type"]),
                    _ if key == "type" => (name.as_str(), value),
                    _ => continue,
                };
                types.extend(kind.as_str().map(|kind| (name, kind)));
            }
        }
        types
    }

    fn kind(&self, name: &str, type_name: &str) -> Option<Kind> {
        let interface = self.parameter(name, "interface_name").and_then(Value::as_str);
        match type_name.rsplit('/').next()? {
            // Vendors' variants, such as ScaledJointTrajectoryController, keep its topic.
            class if class.ends_with("JointTrajectoryController") => {
                Some(Kind::Trajectory(self.sampling(name)))
            }
            "JointGroupPositionController" => Some(Kind::Forward),
            "ForwardCommandController" if interface == Some("position") => Some(Kind::Forward),
            _ => None,
        }
    }

    fn command_interfaces(&self, name: &str) -> Option<Vec<&str>> {
        let listed = self.parameter(name, "command_interfaces")?.as_array()?;
        Some(listed.iter().filter_map(Value::as_str).collect())
    }

    fn sampling(&self, name: &str) -> Sampling {
        let rate = |node| self.parameter(node, "update_rate")?.as_f64().filter(|&rate| rate >= 1.0);
        let has = |one| self.command_interfaces(name).is_none_or(|all| all.contains(&one));
        // A controller runs no faster than its manager.
        let slowest = [name, MANAGER].into_iter().filter_map(rate).reduce(f64::min);
        Sampling {
            update_rate: slowest.unwrap_or(UPDATE_RATE),
            interpolates: self.parameter(name, "interpolation_method").is_none_or(|m| m != "none"),
            velocity: has("velocity"),
            effort: has("effort"),
        }
    }

    /// Refuses a trajectory controller that would follow no stream of commands, whatever its shape.
    fn check_tracking(&self, name: &str, joints: &[&str]) -> Result<(), Error> {
        const SCALING: &str = "speed_scaling.initial_scaling_factor";
        let number = |key: &str| self.parameter(name, key).and_then(Value::as_f64);
        let interfaces = self.command_interfaces(name).unwrap_or_default();
        let is_open = self.parameter(name, "open_loop_control").is_some_and(|open| open == true);
        let lacks_gain =
            |joint: &&&str| number(&format!("gains.{joint}.p")).is_none_or(|p| p <= 0.0);
        let (word, why) = match (&interfaces[..], joints.iter().find(lacks_gain)) {
            (["velocity"], _) if is_open => (
                "open_loop_control",
                "commands velocities with no feedback, so its joints would drift from their \
                 commands; set `open_loop_control: false`, and give it `gains`"
                    .to_owned(),
            ),
            ([interface @ ("velocity" | "effort")], Some(joint)) => (
                name,
                format!(
                    "commands {interface} with no gain on the position of `{joint}`, which would \
                     not reach its commands; set `gains.{joint}.p` above zero in this file"
                ),
            ),
            _ if number(SCALING).is_some_and(|factor| factor != 1.0) => (
                "initial_scaling_factor",
                format!(
                    "would not slow a stream of commands; remove `{SCALING}`, and lower the \
                     velocities under `limits` in a rig file"
                ),
            ),
            _ => return Ok(()),
        };
        Err(self.error(word, &format!("`{name}` {why}")))
    }

    fn controllers(&self, wanted: &[String], all: &[String]) -> Result<Vec<RosController>, Error> {
        let types = self.types();
        for name in wanted {
            find_name("controller", name, types.keys().copied())
                .map_err(|unknown| self.error(MANAGER, &unknown.message))?;
        }
        let mut controllers = Vec::new();
        for (&name, type_name) in &types {
            let is_wanted = wanted.iter().any(|wanted| wanted == name);
            match self.kind(name, type_name) {
                Some(kind) if is_wanted || wanted.is_empty() => {
                    controllers.push(self.controller(name, kind, all)?);
                }
                None if is_wanted => {
                    return Err(self.error(name, &format!("`{name}` is a {type_name}; {DRIVABLE}")));
                }
                _ => {}
            }
        }
        if controllers.is_empty() {
            let message = format!("no controller here can be driven; {DRIVABLE}");
            return Err(self.error(MANAGER, &message));
        }
        Ok(controllers)
    }

    fn controller(&self, name: &str, kind: Kind, all: &[String]) -> Result<RosController, Error> {
        let listed = self.parameter(name, "joints").and_then(Value::as_array);
        let Some(listed) = listed.filter(|joints| !joints.is_empty()) else {
            return Err(self.error(name, &format!("`{name}` has no list of `joints` in this file")));
        };
        let place = |joint: &Value| {
            let joint = joint.as_str().map_or_else(|| joint.to_string(), str::to_owned);
            find_name("moving joint", &joint, all.iter().map(String::as_str)).map_err(|unknown| {
                let remedy = "or leave the controller out of `controller_names`";
                let message = format!("`{name}`: {}. Correct it, {remedy}", unknown.message);
                self.error(&joint, &message)
            })
        };
        let prefix = self.elsewhere.as_ref().map_or(String::new(), |space| format!("/{space}/"));
        let input = if kind == Kind::Forward { "commands" } else { "joint_trajectory" };
        let joints: Vec<_> = listed.iter().map(place).collect::<Result<_, _>>()?;
        if kind != Kind::Forward {
            // Any other joint is passive, and has no gains.
            let commanded = self.parameter(name, "command_joints").and_then(Value::as_array);
            let commanded = commanded.filter(|some| (1..listed.len()).contains(&some.len()));
            let names = commanded.unwrap_or(listed).iter().filter_map(Value::as_str);
            self.check_tracking(name, &names.collect::<Vec<_>>())?;
        }
        let topic = format!("{prefix}{name}/{input}");
        Ok(RosController { name: name.into(), topic, kind, joints })
    }

    /// Files often list alternatives, of which only one can be active.
    fn refuse_overlap(&self, controllers: &[RosController], all: &[String]) -> Result<(), Error> {
        let mut owners = BTreeMap::new();
        for RosController { name, joints, .. } in controllers {
            for &joint in joints {
                let Some(other) = owners.insert(joint, name) else { continue };
                let joint = &all[joint];
                let message = if other == name {
                    format!("`{name}` lists `{joint}` twice")
                } else {
                    format!(
                        "`{other}` and `{name}` both command `{joint}`; choose with \
                         `controller_names`"
                    )
                };
                return Err(self.error(joint, &message));
            }
        }
        Ok(())
    }
}
