//! The moves that Pollen Robotics' tools record, as small skeletons with x forward and z up.
//!
//! Reachy Mini's have the head's pose in the world, in radians. Reachy 2's have its joints, in degrees.

use super::{are_in_order, are_sound};
use crate::gltf::list;
use limber_core::math::{Quat, Vec3, rotation_about, yaw_rotation};
use limber_core::retarget::{Bone, Curve, CurveKind, Interpolation, Motion, Track, Transform};
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;

const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;
/// Reachy 2's joints, in the order of a row: the names in its URDF, and their axes.
const ARM: [(&str, usize); 7] = [
    ("shoulder_pitch", Y),
    ("shoulder_roll", X),
    ("elbow_yaw", Z),
    ("elbow_pitch", Y),
    ("wrist_roll", X),
    ("wrist_pitch", Y),
    ("wrist_yaw", Z),
];
const NECK: [(&str, usize); 3] = [("neck_roll", X), ("neck_pitch", Y), ("neck_yaw", Z)];
/// From the same URDF, in degrees: how far its shoulders are turned forwards and rolled up, and its neck bowed.
const SHOULDER_MOUNT: [f64; 2] = [10.0, 15.0];
const NECK_MOUNT: f64 = 10.0;
/// Likewise in metres: from its middle to a shoulder, each segment of an arm, and up to its neck.
const HALF_WIDTH: f64 = 0.2;
const SEGMENT: f64 = 0.28;
const NECK_HEIGHT: f64 = 0.125;
/// Metres from where a person's hips would be.
const TRUNK: f64 = 0.45;

struct Builder {
    times: Arc<[f64]>,
    bones: Vec<Bone>,
    motion: Motion,
}

impl Builder {
    /// Each bone is named for its part. Returns its index.
    fn bone(
        &mut self,
        part: &str,
        parent: Option<usize>,
        rest: (Vec3, Quat),
        turns: Vec<Quat>,
    ) -> usize {
        let values = turns.iter().map(|turn| turn.coords).collect();
        let track =
            Track { times: self.times.clone(), values, interpolation: Interpolation::Linear };
        self.motion.tracks.push([None, (!turns.is_empty()).then_some(track), None]);
        self.motion.parts.insert(part.into(), self.bones.len());
        let rest = Transform { translation: rest.0, rotation: rest.1, ..Transform::default() };
        self.bones.push(Bone { name: part.into(), parent, rest });
        self.bones.len() - 1
    }

    fn curve(&mut self, name: String, kind: CurveKind, values: impl Iterator<Item = f64>) {
        self.motion.curves.push(Curve {
            name,
            kind,
            times: self.times.clone(),
            values: values.collect(),
        });
    }

    /// `width` numbers for each time.
    fn rows<'a>(
        &self,
        key: &str,
        width: usize,
        cells: impl Iterator<Item = &'a Value>,
    ) -> Result<Vec<Vec<f64>>, String> {
        let row = |cell: &Value| {
            let inner = cell.as_array().map_or(std::slice::from_ref(cell), Vec::as_slice).iter();
            let flat =
                inner.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
            flat.map(Value::as_f64)
                .collect::<Option<Vec<_>>>()
                .filter(|row| row.len() == width && are_sound(row))
        };
        let rows = cells
            .map(row)
            .collect::<Option<Vec<_>>>()
            .filter(|rows| rows.len() == self.times.len());
        rows.ok_or_else(|| {
            format!("`{key}` must have {width} numbers for each `time`; record it again")
        })
    }

    fn mini(&mut self, frames: &[Value]) -> Result<(), String> {
        let column =
            |key: &str, width| self.rows(key, width, frames.iter().map(|frame| &frame[key]));
        let optional = |key: &str, width| match frames.iter().all(|frame| frame[key].is_null()) {
            true => Ok(vec![vec![0.0; width]; frames.len()]),
            false => column(key, width),
        };
        let (heads, yaws, antennas) =
            (column("head", 16)?, optional("body_yaw", 1)?, optional("antennas", 2)?);
        let bodies = Vec::from_iter(yaws.iter().map(|yaw| yaw_rotation(yaw[0])));
        let head = |(rows, body): (&Vec<f64>, &Quat)| {
            let basis = [X, Y, Z].map(|axis| Vec3::from_fn(|row, _| rows[4 * row + axis]));
            let is_rotation =
                (basis[X].cross(&basis[Y]) - basis[Z]).norm() + (basis[Z].norm() - 1.0).abs() < 0.1;
            is_rotation
                .then(|| body.inverse() * Quat::new_normalize(*Quat::from_basis_unchecked(&basis)))
        };
        let heads = heads.iter().zip(&bodies).map(head).collect::<Option<_>>();
        let body = self.bone("hips", None, Default::default(), bodies);
        let heads = heads.ok_or("a `head` is not a 4×4 pose; record it again")?;
        self.bone("head", Some(body), (Vec3::z() * TRUNK, Quat::identity()), heads);
        for (column, side) in ["right", "left"].into_iter().enumerate() {
            self.curve(
                format!("{side}_antenna"),
                CurveKind::Angle,
                antennas.iter().map(|row| row[column]),
            );
        }
        Ok(())
    }

    fn second(&mut self, json: &Value) -> Result<(), String> {
        let turn =
            |axis: usize, degrees: f64| rotation_about(&Vec3::ith(axis, 1.0), degrees.to_radians());
        let turns = |rows: &[Vec<f64>], mount: Quat, joints: &[(&str, usize)], first: usize| {
            let of_row = |row: &Vec<f64>| {
                joints
                    .iter()
                    .zip(&row[first..])
                    .fold(mount, |all, (joint, by)| all * turn(joint.1, *by))
            };
            Vec::from_iter(rows.iter().map(of_row))
        };
        let joints = |own: &mut Self, key: &str, prefix: &str, joints: &[(&str, usize)]| {
            let rows = own.rows(key, joints.len(), list(&json[key]).iter())?;
            for (column, (name, _)) in joints.iter().enumerate() {
                own.curve(
                    format!("{prefix}{name}"),
                    CurveKind::Joint,
                    rows.iter().map(|row| row[column].to_radians()),
                );
            }
            Ok::<_, String>(rows)
        };
        let (torso, level) =
            (self.bone("hips", None, Default::default(), Vec::new()), Quat::identity());
        let neck = turns(&joints(self, "head", "", &NECK)?, turn(Y, NECK_MOUNT), &NECK, 0);
        self.bone("head", Some(torso), (Vec3::z() * (TRUNK + NECK_HEIGHT), level), neck);
        for (side, prefix, outward) in [("left", "l_", 1.0), ("right", "r_", -1.0)] {
            let rows = joints(self, &format!("{prefix}arm"), prefix, &ARM)?;
            let mount =
                turn(Z, -outward * SHOULDER_MOUNT[0]) * turn(X, outward * SHOULDER_MOUNT[1]);
            let (shoulder, next) = (
                (Vec3::new(0.0, outward * HALF_WIDTH, TRUNK), mount),
                (-Vec3::z() * SEGMENT, level),
            );
            let mut parent = torso;
            for (part, rest, columns) in
                [("shoulder", shoulder, 0..3), ("elbow", next, 3..4), ("wrist", next, 4..7)]
            {
                let turns = turns(&rows, rest.1, &ARM[columns.clone()], columns.start);
                parent = self.bone(&format!("{side}_{part}"), Some(parent), rest, turns);
            }
            // A gripper's opening is in percent.
            for (part, kind, unit) in [
                ("antenna", CurveKind::Angle, 1_f64.to_radians()),
                ("hand", CurveKind::Servo, 0.01),
            ] {
                let key = format!("{prefix}{part}");
                if !list(&json[&key]).is_empty() {
                    let rows = self.rows(&key, 1, list(&json[&key]).iter())?;
                    self.curve(key, kind, rows.iter().map(|row| row[0] * unit));
                }
            }
        }
        Ok(())
    }
}

pub fn read(json: &Value) -> Result<(&'static str, Vec<Motion>), String> {
    let clock = Vec::<f64>::deserialize(&json["time"]).unwrap_or_default();
    let times: Arc<[f64]> = clock.iter().map(|time| time - clock[0]).collect();
    if !are_in_order(&times) {
        return Err("`time` must be a list of rising seconds; record it again".into());
    }
    let motion = Motion {
        duration: times[times.len() - 1],
        axes: Some([Vec3::z(), Vec3::x()]),
        ..Motion::default()
    };
    let mut builder = Builder { times, bones: Vec::new(), motion };
    let format = match json.get("set_target_data") {
        Some(frames) => builder.mini(list(frames)).map(|()| "Reachy Mini move")?,
        None => builder.second(json).map(|()| "Reachy 2 recording")?,
    };
    Ok((format, vec![Motion { bones: builder.bones.into(), ..builder.motion }]))
}
