//! Writes a rig out as a commented rig file that loads back to the same rig.

use super::head_urdf::HeadJoint;
use super::source::{BUILTIN, RigSource};
use limber_core::Rig;
use limber_core::rig::remedy::*;
use limber_core::rig::report::{JointReport, Report};
use limber_core::rig::settings::Settings;
use std::path::Path;

fn head_joint(joint: &HeadJoint) -> String {
    let mut text = format!("name: {}", word(&joint.name));
    if let Some(parent) = &joint.parent {
        text += &format!(", parent: {}", word(parent));
    }
    text.extend(joint.carries.as_ref().map(|link| format!(", carries: {}", word(link))));
    if joint.kind != Default::default() {
        text += &format!(", type: {}", joint.kind.name());
    }
    text.extend(joint.axis.map(|axis| format!(", axis: {}", direction(&axis.0.into()))));
    text.extend(joint.travel.map(|travel| format!(", travel: {}", travel.0)));
    let offset = numbers(joint.offset.0.as_slice());
    let [lower, upper] = joint.range.map(|limit| limit.0);
    text += &format!(", offset: {offset}, range: [{lower}, {upper}]");
    if let Some(velocity) = joint.velocity {
        text += &format!(", velocity: {}", velocity.0);
    }
    if let Some(mimic) = &joint.mimic {
        let (source, offset) = (word(&mimic.joint), mimic.offset.0);
        let multiplier = mimic.multiplier.map_or(1.0, |multiplier| multiplier.0);
        text +=
            &format!(", mimic: {{joint: {source}, multiplier: {multiplier}, offset: {offset}}}");
    }
    format!("  - {{{text}}}")
}

fn four_figures(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

struct Writer<'a> {
    source: &'a RigSource,
    report: &'a Report<'a>,
    text: String,
}

impl RigSource {
    /// The text of a rig file for `rig`, which was built from this source, to be saved in `folder`.
    pub fn export(&self, rig: &Rig, folder: &Path) -> String {
        self.export_for(rig, folder, None)
    }

    /// The same, naming `copy` in place of the source's own URDF.
    pub fn export_for(&self, rig: &Rig, folder: &Path, copy: Option<&str>) -> String {
        let mut writer = Writer { source: self, report: &rig.report(), text: String::new() };
        writer.origin(folder, copy);
        writer
            .comment("The joints that are not at zero when it stands straight and faces forward.");
        let live = writer.is_settled("neutral") && self.options.neutral.is_some();
        writer.line(live, "neutral", &neutral(&rig.joints, &rig.neutral));
        writer.body();
        writer.rays();
        writer.joints();
        writer.motors();
        writer.behaviours(rig);
        writer.servos(rig);
        writer.text
    }
}

impl Writer<'_> {
    fn comment(&mut self, comment: &str) {
        self.text += &format!("\n# {comment}\n");
    }

    fn line(&mut self, live: bool, key: &str, value: &str) {
        let indent = &key[..key.len() - key.trim_start().len()];
        let hash = if live { "" } else { "# " };
        self.text += format!("{indent}{hash}{}: {value}", key.trim_start()).trim_end();
        self.text.push('\n');
    }

    /// A part that the robot lacks is left out, unless the rig file said so or that is in doubt.
    fn part(&mut self, live: bool, key: &str, joints: &[&str], is_given: bool) {
        if !joints.is_empty() || is_given || !live {
            self.line(live, key, &chain(joints));
        }
    }

    /// Says what the doubt about `key` is, if there is one.
    fn is_settled(&mut self, key: &str) -> bool {
        let guess = self.report.guesses.iter().find(|guess| guess.key == key);
        guess.inspect(|guess| self.text += &format!("# GUESS: {}\n", guess.what)).is_none()
    }

    fn origin(&mut self, folder: &Path, copy: Option<&str>) {
        let (source, file) = (self.source, &self.source.origin);
        let real = |path: &Path| Path::new(".").join(path).canonicalize().unwrap_or(path.into());
        let relative = |path: &Path| {
            let path = real(path);
            word(&path.strip_prefix(real(folder)).unwrap_or(&path).to_string_lossy())
        };
        self.text += "# A limber rig file, in metres and radians. A key that is commented out shows what limber\n\
                      # works out by itself; uncomment it to confirm a guess or to change it.\n";
        self.line(true, "version", &crate::yaml::VERSION.to_string());
        match (copy, &file.head, &source.urdf_path) {
            (Some(copy), ..) => self.line(true, "urdf", &word(copy)),
            (_, Some(_), _) if file.urdf.is_none() => {}
            (.., Some(path)) => self.line(true, "urdf", &relative(path)),
            _ => self.line(true, "urdf", file.urdf.as_deref().unwrap_or(BUILTIN)),
        }
        if let Some(joints) = file.head.as_ref().filter(|_| copy.is_none() || file.urdf.is_some()) {
            self.line(true, "head", "");
            joints.iter().for_each(|joint| self.text += &(head_joint(joint) + "\n"));
        }
        if copy.is_none() && !file.xacro_args.is_empty() {
            self.line(true, "xacro_args", &serde_json::json!(file.xacro_args).to_string());
        }
        match &file.joint_limits {
            Some(name) => self.line(true, "joint_limits", &relative(&source.resolve(name))),
            None => self.line(false, "joint_limits", "joint_limits.yaml"),
        }
        match &file.srdf {
            Some(name) => self.line(true, "srdf", &relative(&source.resolve(name))),
            None => self.line(false, "srdf", "robot.srdf"),
        }
    }

    fn body(&mut self) {
        self.comment(
            "The body's axes in the root link, and its size against the built-in humanoid.",
        );
        let live = self.is_settled("forward");
        self.line(live, "forward", &direction(&self.report.forward));
        self.line(true, "up", &direction(&self.report.up));
        self.line(self.source.options.scale.is_some(), "scale", &number(self.report.scale));

        self.comment("Each part's joints, from the body outwards; [] for a part that it lacks.");
        let Report { legs, arms, spine, neck, eyes, lids, linkage, .. } = self.report;
        let live = self.is_settled("left_leg");
        let given = &self.source.options;
        let is_given = given.left_leg.is_some() || given.right_leg.is_some();
        self.part(live, "left_leg", legs.as_ref().map_or(&[], |legs| &legs.left.joints), is_given);
        self.part(
            live,
            "right_leg",
            legs.as_ref().map_or(&[], |legs| &legs.right.joints),
            is_given,
        );
        let is_given = given.left_arm.is_some() || given.right_arm.is_some();
        for (side, arm) in arms.named() {
            let joints = arm.as_ref().map_or(&[][..], |arm| &arm.joints);
            self.part(live, &format!("{side}_arm"), joints, is_given);
            if let Some(elbow) = arm.as_ref().and_then(|arm| arm.elbow) {
                self.line(live, &format!("{side}_elbow"), &word(elbow));
            }
        }
        self.part(live, "spine", spine, given.spine.is_some());
        self.part(live, "neck", neck, given.neck.is_some());
        if !eyes.is_empty() || given.eyes.is_some() {
            self.line(live, "eyes", &list(eyes.iter().map(|eye| chain(&eye.joints))));
        }
        if !lids.is_empty() || given.lids.is_some() {
            let lids = map(lids.iter().map(|lid| (lid.joint, lid.closed)));
            self.line(live, "lids", &format!("{lids} # where each is closed"));
        }
        if let Some(jaw) = &self.report.jaw {
            self.line(live, "jaw", &word(jaw.joint));
        }
        if !self.report.lips.is_empty() || given.lips.is_some() {
            let lips = self.report.lips.iter().map(|lip| {
                let shapes = ["ah", "ee", "oo"].into_iter().zip(lip.shapes);
                format!(
                    "{}: {}",
                    word(lip.joint),
                    map(shapes.filter_map(|(to, at)| Some((to, at?))))
                )
            });
            self.line(live, "lips", &format!("{{{}}}", Vec::from_iter(lips).join(", ")));
        }
        if !linkage.is_empty() || self.source.options.linkage.is_some() {
            let live = self.is_settled("linkage");
            self.line(live, "linkage", &chain(linkage));
        }
        let Some(legs) = legs else { return };
        self.comment("Soles: forward, left and up from the foot link's origin; length and width.");
        let live = self.is_settled("left_sole");
        for (side, leg) in legs.named() {
            let value = sole(&leg.sole.center, &leg.sole.size, leg.sole.pitch);
            self.line(live, &format!("{side}_sole"), &value);
        }
    }

    fn rays(&mut self) {
        self.comment("What points at the look target, and at the aim target, in a link's frame.");
        self.is_settled("gaze_ray");
        let file = &self.source.options;
        match &self.report.gaze.rays[..] {
            [only] => self.line(file.gaze_ray.is_some(), "gaze_ray", &only.to_string()),
            _ => {
                self.text += "# With no `gaze_ray`, the gaze is midway between those of the eyes.\n"
            }
        }
        if let Some(aim) = &self.report.aim {
            self.line(file.aim_ray.is_some(), "aim_ray", &aim.to_string());
        }
    }

    fn joints(&mut self) {
        let (file, joints) = (&self.source.options, &self.report.joints);
        self.comment("The limits in force.");
        self.line(true, "limits", "");
        for JointReport { name, lower, upper, velocity, acceleration, guessed, .. } in joints {
            let entry = file.limits.get(*name).map(|entry| {
                let [lower, upper] = [entry.lower, entry.upper].map(|limit| Some(limit?.0));
                [lower, upper, entry.velocity.map(|v| v.0), entry.acceleration.map(|a| a.0)]
            });
            let values = entry.unwrap_or([*lower, *upper, Some(*velocity), Some(*acceleration)]);
            let value = limits(values) + if *guessed { " # GUESS" } else { "" };
            self.line(entry.is_some(), &format!("  {}", word(name)), &value);
        }
        self.comment("The pose that it returns to.");
        self.is_settled("rest");
        self.line(true, "rest", "");
        for joint in joints.iter().filter(|joint| joint.mimic.is_none()) {
            let given = file.rest.contains_key(joint.name);
            self.line(given, &format!("  {}", word(joint.name)), &number(joint.rest));
        }
    }

    /// Those of parts that it lacks are left out, unless the rig file changed them.
    fn behaviours(&mut self, rig: &Rig) {
        self.comment("Behaviours. A length that is null scales with the rig.");
        let sections = |settings: &Settings| {
            let text = serde_saphyr::to_string(settings).unwrap_or_default();
            let lines = Vec::from_iter(text.split_inclusive('\n'));
            Vec::from_iter(
                lines.chunk_by(|_, next| next.starts_with([' ', '-'])).map(<[_]>::concat),
            )
        };
        let (anatomy, usual) = (&rig.anatomy, sections(&Settings::default()));
        let has = |section: &str| match section.split(':').next() {
            Some("gait" | "terrain") => anatomy.legs.is_some(),
            Some("recenter") => anatomy.legs.is_some() || !anatomy.spine.is_empty(),
            Some("aim") => anatomy.aim.is_some(),
            Some("hands") => anatomy.arms.iter().any(Option::is_some),
            _ => true,
        };
        let own = sections(&Settings { motors: Default::default(), ..rig.settings.clone() });
        self.text.extend(own.into_iter().filter(|it| has(it) || !usual.contains(it)));
    }

    fn servos(&mut self, rig: &Rig) {
        if !rig.settings.servos.is_empty() {
            return;
        }
        self.comment("To drive servos, uncomment this, name the port and the ids, and run `limber servo calibrate`.");
        self.text += "# servos:\n\
                      #   - protocol: dynamixel # or feetech, maestro or pca9685; one entry for each bus\n\
                      #     port: /dev/serial/by-id/YOUR-ADAPTER\n\
                      #     joints:\n";
        let has_motor =
            |&(id, joint): &(usize, &limber_core::rig::Joint)| match rig.mechanism_of(id) {
                Some(mechanism) => mechanism.actuators.iter().any(|actuator| actuator.joint == id),
                None => joint.mimic.is_none() && !rig.anatomy.linkage.contains(&id),
            };
        for (number, (_, joint)) in (1..).zip(rig.joints.iter().enumerate().filter(has_motor)) {
            self.text += &format!("#       - {{name: {}, id: {number}}}\n", word(&joint.name));
        }
    }

    fn motors(&mut self) {
        let (given, joints) = (&self.source.options.motors, &self.report.joints);
        if given.is_empty() && joints.iter().all(|joint| joint.motor.is_none()) {
            return;
        }
        self.comment("The gains of each joint's own control loop, which balance must know.");
        self.line(true, "motors", "");
        for JointReport { name, motor, .. } in joints {
            let entry = given.get(*name).map(|it| [it.stiffness.0, it.damping.0]);
            let proposal = motor.as_ref().map(|it| [it.stiffness, it.damping].map(four_figures));
            if let Some([stiffness, damping]) = entry.or(proposal) {
                let value = format!("{{stiffness: {stiffness}, damping: {damping}}}");
                self.line(entry.is_some(), &format!("  {}", word(name)), &value);
            }
        }
    }
}
