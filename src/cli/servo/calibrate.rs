//! `limber servo calibrate`: a person shows each joint its zero and its two ends.

use super::console::{Console, POLL, nudge};
use super::marks::Gauge;
use super::{entry, ganged, load, only, parse_position, places};
use crate::cli::{Outcome, print};
use crate::runtime::Shutdown;
use crossbeam_channel::RecvTimeoutError::Disconnected;
use limber_core::Rig;
use limber_core::rig::settings::ServoSettings;
use limber_io::RigSource;
use limber_servo::probe::Probe;
use limber_servo::{Ending, Plan, Servos};
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Microseconds, for each + or -.
const NUDGE: f64 = 10.0;
/// Microseconds. A PCA9685's pulse comes this near to any target.
const ARRIVED: f64 = 4.0;
/// Typed in place of an answer, it asks the question before again.
const BACK: &str = "back";
const ABANDONED: &str = "calibration was left unfinished; this joint's entry is unchanged";

#[derive(clap::Args)]
pub struct Args {
    /// The rig file, which is rewritten after each joint
    #[arg(long, value_name = "FILE")]
    robot: PathBuf,
    /// [default: every joint whose servo has no `zero`]
    joint: Option<String>,
    /// How far the joint truly moves from end to end, such as 80deg; sets `gear`
    #[arg(long, value_name = "AMOUNT", value_parser = parse_position, requires = "joint")]
    travel: Option<f64>,
}

struct Session {
    console: Console,
    shutdown: Shutdown,
}

pub fn run(args: Args) -> Outcome {
    let (_, plans) = load(&args.robot, false)?;
    let entries = plans.iter().flat_map(|plan| &plan.bus.joints);
    let unset = entries.filter(|entry| entry.zero.is_none()).map(|entry| entry.name.clone());
    let joints = args.joint.map_or_else(|| unset.collect(), |joint| vec![joint]);
    if joints.is_empty() {
        return Err("every servo has a `zero`; name the joint to calibrate again".into());
    }
    let session = Session { shutdown: Shutdown::for_process()?, console: Console::open()? };
    for joint in &joints {
        session.calibrate(&args.robot, joint, args.travel)?;
    }
    Ok(())
}

/// One joint's questions.
struct Interview<'a> {
    path: &'a Path,
    gauge: Gauge<'a>,
    places: Vec<String>,
}

impl Interview<'_> {
    /// Asks for each place until its answer is good. `mark` gives `None` for a step back.
    fn hold(&self, mut mark: impl FnMut(&str) -> Outcome<Option<f64>>) -> Outcome<ServoSettings> {
        let (gauge, mut marks, mut doubted) = (&self.gauge, Vec::new(), None);
        loop {
            let (answer, before) = (mark(&self.places[marks.len()])?, doubted.take());
            let Some(answer) = answer else {
                marks.pop();
                continue;
            };
            marks.push(answer);
            let is_meant = before.is_some_and(|before| gauge.are_alike(before, answer));
            let objection = match (self.entry(&marks), gauge.doubt(&marks).filter(|_| !is_meant)) {
                (Err(why), _) => format!("That cannot be kept: {why}\nTry again"),
                (_, Some(doubt)) => {
                    doubted = Some(answer);
                    format!("{doubt}\nTry again, or give the same answer to keep it")
                }
                (Ok(Some(entry)), None) if marks.len() == self.places.len() => return Ok(entry),
                (Ok(_), None) => continue,
            };
            print(&format!("{objection}; `{BACK}` returns to the question before\n"));
            marks.pop();
        }
    }

    /// Seen to load, in its file.
    fn entry(&self, marks: &[f64]) -> Outcome<Option<ServoSettings>> {
        let entry = self.gauge.entry(marks)?;
        entry.as_ref().map(|entry| rewritten(self.path, entry)).transpose()?;
        Ok(entry)
    }
}

impl Session {
    fn calibrate(&self, path: &Path, joint: &str, travel: Option<f64>) -> Outcome {
        let (rig, plans) = load(path, false)?;
        let plan = only(&rig, &plans, joint)?;
        let (old, id) = (&plan.bus.joints[0], plan.servos[0].joint);
        // Before any question, so that no answer is given in vain.
        rewritten(path, old)
            .and_then(|(text, _)| draft(&path.canonicalize()?, &text))
            .map_err(|why| format!("{} cannot be rewritten: {why}", path.display()))?;
        let own = rewritten(path, &ServoSettings { range: None, ..old.clone() });
        let limits = own.as_ref().map_or(&rig, |(_, rig)| rig).joints[id].limits;
        let gauge = Gauge { plan: &plan, limits, travel };
        let mut places = places::of(&rig, id, gauge.reference()).to_vec();
        print(&format!("\n`{joint}`, id {} on {}\n", old.id, plan.name()));
        let new = if plan.bus.protocol.has_feedback() {
            let limp = ganged(&rig, &plans, joint).unwrap_or(plan.clone());
            self.by_hand(&limp, &Interview { path, gauge, places })?
        } else {
            places.push("to where it rests with the power off, which becomes its park pose".into());
            self.by_keys(&plan, &Interview { path, gauge, places })?
        };

        let line = entry::render(&new);
        rewritten(path, &new).and_then(|(text, _)| save(path, &text)).map_err(|why| {
            format!("{} was not changed: {why}\nThe servo's entry should be {line}", path.display())
        })?;
        print(&format!("Wrote {line}\n"));
        let [lower, upper] = new.range.unwrap_or_default().map(|end| limits.clamp(end));
        if new.range != Some([lower, upper]) {
            print(&format!("The joint's own limits keep it within {lower:.3} to {upper:.3}\n"));
        }
        Ok(())
    }

    /// `None` while nothing is typed.
    fn poll(&self) -> Outcome<Option<String>> {
        let typed = self.console.poll();
        if self.shutdown.is_requested() || typed == Err(Disconnected) {
            return Err(ABANDONED.into());
        }
        Ok(typed.ok())
    }

    fn confirm(&self, what: &str) -> Outcome {
        print(&format!("{what}, then press Enter\n"));
        while self.poll()?.is_none() {}
        Ok(())
    }

    /// `plan` has every servo that must let go for the joint to move.
    fn by_hand(&self, plan: &Plan, interview: &Interview) -> Outcome<ServoSettings> {
        let on_bus = |why: String| format!("{}: {why}", plan.name());
        let mut probe = Probe::open(plan).map_err(on_bus)?;
        probe.check().map_err(|trouble| on_bus(trouble.to_string()))?;
        self.confirm(&plan.gangs.first().map_or_else(
            || "Its servo will go limp. Support what it carries".into(),
            |gang| format!("{} will go limp. Support what they carry", gang.names(&plan.servos)),
        ))?;
        let id = interview.gauge.plan.servos[0].id;
        let own = plan.servos.iter().position(|servo| servo.id == id).unwrap_or(0);
        probe.release()?;
        let half_turn = std::f64::consts::PI * plan.units().per_radian;
        let mut last = None;
        interview.hold(|place| {
            print(&format!("Move it by hand {place}, then press Enter\n"));
            loop {
                let line = self.poll()?;
                if line.as_deref() == Some(BACK) {
                    return Ok(None);
                }
                let Some(position) = probe.read()?.remove(own).and_then(|it| it.position) else {
                    if line.is_some() {
                        print("It does not answer; check its cable, and press Enter again\n");
                    }
                    continue;
                };
                if last.is_some_and(|last: f64| (position - last).abs() > half_turn) {
                    return Err("the joint crosses the point where its servo's count starts \
                                again, so the servo would turn the wrong way round. Refit the horn \
                                so that the middle of its travel is near 2048 steps"
                        .into());
                }
                last = (line.is_some() || last.is_some()).then_some(position);
                if line.is_some() {
                    return Ok(Some(position));
                }
            }
        })
    }

    fn by_keys(&self, plan: &Plan, interview: &Interview) -> Outcome<ServoSettings> {
        // Commands are pulses, and may go wherever a servo can.
        let mut free = plan.clone();
        let servo = &mut free.servos[0];
        (servo.zero, servo.scale, servo.range) = (0.0, 1.0, plan.units().span);
        servo.ease_speed = servo.ease_speed.min(0.5 * plan.units().per_radian);
        (servo.speed, servo.max_error) = (servo.ease_speed, f64::INFINITY);
        let is_known = plan.bus.joints[0].zero.is_some();
        servo.park = if is_known { servo.clamp(servo.park) } else { plan.units().middle };
        self.confirm(&format!(
            "Unless it has a pulse already, its servo will jump to {:.0} µs. Take the horn off, or \
             see that the joint can go there and put it there",
            servo.park
        ))?;
        let servos = Servos::start(vec![free], || ())?;
        print(&format!("Type a + or a - for each {NUDGE} µs, or a pulse in µs, and Enter.\n"));
        let entry = self.sending(&servos).and_then(|(mut target, _)| {
            interview.hold(|place| self.steer(&servos, place, &mut target))
        });
        if entry.is_err() {
            servos.stop("calibration ended");
        }
        servos.finish(Ending::Stay, || self.shutdown.has_failed());
        entry
    }

    /// Waits for the pulse that the board says it is sending, and its warning if it has one.
    fn sending(&self, servos: &Servos) -> Outcome<(f64, Option<String>)> {
        loop {
            let abandoned = self.shutdown.is_requested().then(|| ABANDONED.into());
            if let Some(why) = servos.stopped().or(abandoned) {
                return Err(why.into());
            }
            let reading = servos.reports().find_map(|(_, mut report)| report.readings.pop()?);
            if let Some(sending) = reading.and_then(|r| Some((r.position?, r.warning))) {
                return Ok(sending);
            }
            std::thread::sleep(POLL);
        }
    }

    /// Returns the pulse that was last asked for, once the board is sending it.
    fn steer(&self, servos: &Servos, place: &str, target: &mut f64) -> Outcome<Option<f64>> {
        print(&format!("Steer it {place}, then press Enter alone\n"));
        let servo = &servos.reports().next().ok_or(ABANDONED)?.0.servos[0];
        let ([low, high], mut is_chosen) = (servo.range, false);
        loop {
            servos.command(&vec![*target; servo.joint + 1]);
            let (pulse, warning) = self.sending(servos)?;
            if let Some(warning) = warning {
                if std::mem::replace(target, pulse) != pulse {
                    print(&format!("It can go no further: the board has {warning}\n"));
                }
                std::thread::sleep(POLL);
            } else if is_chosen && (pulse - *target).abs() <= ARRIVED {
                return Ok(Some(*target));
            } else if is_chosen {
                // What is typed meanwhile waits for the next question.
                std::thread::sleep(POLL);
            } else if let Some(line) = self.poll()? {
                let nudged = nudge(&line).map(|steps| servo.clamp(*target + NUDGE * steps));
                let typed = line.parse().ok().filter(|&typed| servo.clamp(typed) == typed);
                match nudged.or(typed) {
                    Some(to) => *target = to,
                    None if line.is_empty() => is_chosen = true,
                    None if line == BACK => return Ok(None),
                    None => print(&format!("Type + or -, or {low} to {high}\n")),
                }
            }
        }
    }
}

/// The rig file's text with this entry in it, once that is seen to load and to say so.
fn rewritten(path: &Path, servo: &ServoSettings) -> Outcome<(String, Rig)> {
    const SHAPE: &str = "limber edits only entries that each start a line with `- `";
    let text = entry::replace(&limber_io::yaml::read_text(path)?, servo).ok_or(SHAPE)?;
    let rig = RigSource::from_rig_file(text.clone(), path)?.build()?;
    let mut entries = rig.settings.servos.iter().flat_map(|bus| &bus.joints);
    if !entries.any(|entry| entry == servo) {
        return Err(SHAPE.into());
    }
    Ok((text, rig.into()))
}

/// All at once or not at all, and through a link.
fn save(path: &Path, text: &str) -> Outcome {
    let path = path.canonicalize()?;
    draft(&path, text)?.persist(&path)?;
    Ok(())
}

/// A file beside `path` with the same permissions, to take its place.
fn draft(path: &Path, text: &str) -> Outcome<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(path.metadata()?.permissions())?;
    file.as_file().sync_all()?;
    Ok(file)
}
