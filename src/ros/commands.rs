//! Services and live parameters. Each becomes an input to the controller.

use super::parameters::{Parsed, flag, number, text};
use super::stop::answer;
use super::{Result, Shared};
use limber_core::{Command, Input, Reactions, Rig};
use limber_io::script::controls::{CONTROLS, Value, choose};
use limber_io::yaml;
use rclrs::{DeclarationError, MandatoryParameter, Node, ParameterValue, Service};
use ros_env::std_srvs::srv::{Trigger, Trigger_Request};
use std::sync::Arc;

type Parse = Arc<dyn Fn(&ParameterValue) -> Parsed<Input> + Send + Sync>;

/// The parameters that can be changed while running. Each starts from the rig's own setting.
pub struct Settings(Vec<(MandatoryParameter<ParameterValue>, Parse)>);

impl Settings {
    pub fn declare(node: &Node, rig: &Arc<Rig>) -> Result<Self> {
        let declare = |name: &str, default: ParameterValue, about: &str, parse: Parse| {
            let builder = node.declare_parameter(name).default(default).description(about);
            let check = parse.clone();
            match builder.validate(move |value| check(value).map(drop)).mandatory() {
                Ok(parameter) => Ok((parameter, parse)),
                Err(DeclarationError::InitialValueRejected(why)) => {
                    Err(format!("parameter `{name}` {why}"))
                }
                Err(error) => Err(format!("parameter `{name}`: {error}")),
            }
        };
        let (own, about) = (rig.clone(), "YAML in place of the rig file's hits section");
        let hits = Arc::new(move |value: &_| reactions(&own, value));
        let mut declared = vec![declare("hits", ParameterValue::String("".into()), about, hits)?];
        for &(name, value, about) in CONTROLS {
            let (default, parse): (_, Parse) = match value {
                Value::Request(_) => continue,
                Value::Factor(command, most) => (
                    1.0.into(),
                    Arc::new(move |value| {
                        number(value, 0.0..=most).map(command).map(Input::Command)
                    }),
                ),
                Value::Choice(choices, initial) => {
                    let initial = choices.iter().find(|it| it.1 == initial(&rig.settings));
                    let parse = move |value: &_| choose(choices, &text(value)?).map(Input::Command);
                    (ParameterValue::String(initial.map_or("", |it| it.0).into()), Arc::new(parse))
                }
                Value::Switch(command, initial) => (
                    initial(&rig.settings).into(),
                    Arc::new(move |value| flag(value).map(command).map(Input::Command)),
                ),
            };
            declared.push(declare(name, default, about, parse)?);
        }
        Ok(Self(declared))
    }

    /// Tells the controller every setting as it now stands.
    pub fn apply(&self, shared: &Shared) {
        self.0.iter().for_each(|(parameter, parse)| apply(shared, parse, &parameter.get()));
    }
}

fn apply(shared: &Shared, parse: &Parse, value: &ParameterValue) {
    if let Ok(input) = parse(value) {
        shared.inputs.send(input);
    }
}

fn reactions(rig: &Rig, value: &ParameterValue) -> Parsed<Input> {
    let settings = match text(value)?.trim() {
        "" => Ok(rig.settings.hits.clone()),
        section => yaml::parse(section, "hits"),
    };
    let reactions = settings.and_then(|mut settings| {
        let mut library = limber_io::animation::Library::default();
        settings.load(&mut |file, clip| library.clip(std::path::Path::new(file), clip))?;
        Reactions::new(rig, &settings)
    });
    let reactions = reactions.map_err(|why| format!("must be a valid hits section: {why}"))?;
    Ok(Input::Reactions(Arc::new(reactions)))
}

/// Connects the settings to the controller, and offers the services for as long as the result lives.
pub fn serve(
    node: &Node,
    settings: &Settings,
    shared: &Arc<Shared>,
) -> Result<Vec<Service<Trigger>>> {
    for (parameter, parse) in &settings.0 {
        let (shared, parse) = (shared.clone(), parse.clone());
        parameter.on_change(move |value: &ParameterValue| apply(&shared, &parse, value));
    }
    settings.apply(shared);

    let offer = |(name, command): (&str, Command)| {
        let shared = shared.clone();
        Ok(node.create_service::<Trigger, _>(
            format!("~/{name}").as_str(),
            move |_: Trigger_Request| {
                let allowed =
                    if command == Command::Recenter { shared.pipeline.may_move() } else { Ok(()) };
                answer(allowed.and_then(|()| {
                    let has_room = shared.tell(|pipeline| pipeline.command(command));
                    has_room.then_some(()).ok_or("too many requests in one tick; try again".into())
                }))
            },
        )?)
    };
    let requests = CONTROLS.iter().filter_map(|&(name, value, _)| match value {
        // These have threads of their own.
        Value::Request(Command::EmergencyStop | Command::ReleaseStop) => None,
        Value::Request(command) => Some((name, command)),
        _ => None,
    });
    requests.map(offer).collect()
}
