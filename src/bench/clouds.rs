//! The cost of a cloud, from its CDR to a snapshot, and the cost and error of a down-trace on that.

use super::{median, quantile, timed};
use crate::pipeline::{CloudMapper, Incoming, ODOM, Options, Pipeline};
use crate::recording::digest;
use crate::wire::{self, Header, PointCloud2, PointField, SECOND, TfMessage, TransformStamped};
use limber_core::math::{Iso, Vec2, Vec3, transform_point};
use limber_core::terrain::scene::{Block, Scene, gaussian};
use limber_core::terrain::{Band, Terrain};
use limber_core::{Controller, GroundPose, Rig};
use limber_io::Robot;
use parry3d::math::Vector;
use parry3d::query::{Ray, RayCast};
use parry3d::shape::Voxels;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;

const CELL: f64 = 0.02;
const NOISE: f64 = 0.002;
const RISERS: [f64; 4] = [1.5, 1.8, 2.1, 2.4];
const RISE: f64 = 0.15;
const REPEATS: usize = 31;
const RAYS: usize = 100_000;
const BAND: Band = Band { low: -1.0, high: 1.0 };

fn staircase() -> Scene {
    let tread = |(riser, step)| Block::new([riser, 9.0], [-9.0, 9.0], RISE * f64::from(step));
    RISERS.into_iter().zip(1..).map(tread).fold(Scene::floor([-9.0, 9.0], [-9.0, 9.0]), Scene::with)
}

fn true_height(x: f64) -> f64 {
    RISE * RISERS.iter().filter(|&&riser| x >= riser).count() as f64
}

/// 1.2 m up, and pitched 55° down.
fn camera_to_odom() -> Iso {
    Iso::new(Vec3::new(0.1, 0.0, 1.2), Vec3::y() * 55_f64.to_radians())
}

/// An even lattice over three metres square, in the camera's frame, row by row.
fn lattice(width: u32, seed: u64) -> Vec<[f64; 3]> {
    let (height, odom_to_camera) = (width * 3 / 4, camera_to_odom().inverse());
    let mut random = Pcg64::seed_from_u64(seed);
    let point = |index: u32| {
        let x = 0.5 + 3.0 * f64::from(index / width) / f64::from(height - 1);
        let y = -1.5 + 3.0 * f64::from(index % width) / f64::from(width - 1);
        let noise = Vec3::from_fn(|_, _| gaussian(&mut random)) * NOISE;
        transform_point(&odom_to_camera, &(Vec3::new(x, y, true_height(x)) + noise)).into()
    };
    (0..width * height).map(point).collect()
}

fn depth_image(width: u32, seed: u64) -> Vec<[f64; 3]> {
    staircase().depth_image(&camera_to_odom(), width, NOISE, seed)
}

/// Clouds of one scene, each with its own noise, and what maps them.
struct Stream {
    messages: Vec<Vec<u8>>,
    /// Of the first cloud.
    points_in_odom: Vec<Vector>,
    pipeline: Arc<Pipeline>,
}

impl Stream {
    fn new(urdf: &str, width: u32, cloud: fn(u32, u64) -> Vec<[f64; 3]>) -> Self {
        let mut rig = Rig::from(Robot::from_urdf(urdf).expect("the URDF is valid"));
        // By default cells follow the robot's size, and both sides must have the same.
        rig.settings.terrain.cell_size = Some(CELL);
        let rig = Arc::new(rig);
        let controller = Controller::new(rig.clone(), SECOND / 500, GroundPose::default());
        let controller = controller.expect("the rig is valid");
        let pipeline = Pipeline::new(rig, controller.frame(), Options::default());
        let mount = TransformStamped {
            header: Header::new(0, ODOM),
            child_frame_id: "camera".into(),
            transform: camera_to_odom().into(),
        };
        pipeline.accept(0, &Incoming::TfStatic(TfMessage { transforms: vec![mount] }));
        let in_odom = |point: [f64; 3]| {
            Vector::from_array(transform_point(&camera_to_odom(), &point.into()).cast().into())
        };
        Self {
            messages: (0..4).map(|seed| message(width, &cloud(width, seed))).collect(),
            points_in_odom: cloud(width, 0).into_iter().map(in_odom).collect(),
            pipeline,
        }
    }

    fn mapper(&self) -> CloudMapper {
        CloudMapper::new(self.pipeline.clone())
    }

    fn map(&self, mapper: &mut CloudMapper, index: usize) -> Arc<Terrain> {
        let cloud = wire::decode(&self.messages[index % self.messages.len()]).expect("valid CDR");
        mapper.map(index as i64 * SECOND / 30, &cloud).expect("the cloud is placed")
    }

    /// The bytes that a recording keeps of a cloud, over those of its bare points.
    fn recorded(&self) -> f64 {
        let (sender, sizes) = crossbeam_channel::unbounded();
        self.pipeline.watch_mapping(move |job| {
            _ = sender.send(digest::encode(job.frame, &job.digest).data.len())
        });
        self.map(&mut self.mapper(), 0);
        sizes.recv().expect("the cloud was mapped") as f64 / (12 * self.points_in_odom.len()) as f64
    }

    fn voxels(&self) -> Voxels {
        Voxels::from_points(Vector::splat(CELL as f32), &self.points_in_odom)
    }
}

/// Sixteen bytes a point, as depth cameras' drivers send.
fn message(width: u32, points: &[[f64; 3]]) -> Vec<u8> {
    let values = points.iter().flat_map(|&[x, y, z]| [x, y, z, 0.0]);
    let cloud = PointCloud2 {
        height: points.len() as u32 / width,
        width,
        point_step: 16,
        row_step: 16 * width,
        data: values.flat_map(|value| (value as f32).to_le_bytes()).collect(),
        ..PointCloud2::from_points(Header::new(0, "camera"), PointField::FLOAT32, &[])
    };
    let mut bytes = Vec::new();
    wire::encode(&cloud, &mut bytes);
    bytes
}

pub fn beside_parry(urdf: &str, folder: &Path) -> Value {
    let mut figures = json!({});
    for (name, cloud) in [("lattice", lattice as fn(_, _) -> _), ("camera", depth_image)] {
        let stream = Stream::new(urdf, 640, cloud);
        let values = stream.points_in_odom.iter().flat_map(|point| point.to_array());
        let bytes: Vec<u8> = values.flat_map(f32::to_le_bytes).collect();
        std::fs::write(folder.join(format!("{name}.f32")), bytes).expect("the folder is writable");
        let mut mapper = stream.mapper();
        let round = |index| {
            let first = timed(|| stream.map(&mut stream.mapper(), 0));
            [first, timed(|| stream.map(&mut mapper, index)), timed(|| stream.voxels())]
        };
        let rounds: Vec<[f64; 3]> = (0..REPEATS).map(round).collect();
        let [first, next, parry] = [0, 1, 2].map(|job| median(rounds.iter().map(|all| all[job])));
        figures[name] =
            json!({ "first": first, "next": next, "parry": parry, "recorded": stream.recorded() });
    }
    figures["traces"] = traces(&Stream::new(urdf, 640, lattice));
    figures
}

/// On the map of one cloud. A ray that finds no ground is off by the whole band.
fn traces(stream: &Stream) -> Value {
    let (terrain, voxels) = (stream.map(&mut stream.mapper(), 0), stream.voxels());
    let mut random = Pcg64::seed_from_u64(1);
    let mut spot = || Vec2::new(random.random_range(0.55..3.45), random.random_range(-1.45..1.45));
    let spots: Vec<Vec2> = (0..RAYS).map(|_| spot()).collect();
    let ours = |at: &Vec2| terrain.trace_down(*at, BAND).unwrap_or(BAND.low);
    let parrys = |at: &Vec2| {
        let ray = Ray::new(Vector::new(at.x as f32, at.y as f32, BAND.high as f32), -Vector::Z);
        let depth = voxels.cast_local_ray(&ray, (BAND.high - BAND.low) as f32, true);
        depth.map_or(BAND.low, |depth| BAND.high - f64::from(depth))
    };
    let tracers: [&dyn Fn(&Vec2) -> f64; 2] = [&ours, &parrys];
    let round = |_| tracers.map(|trace| timed(|| spots.iter().map(trace).sum::<f64>()));
    let rounds: Vec<[f64; 2]> = (0..9).map(round).collect();
    let [ours, parrys] = [0, 1].map(|which| {
        let error = |at: &Vec2| (tracers[which](at) - true_height(at.x)).abs();
        json!({
            "time": median(rounds.iter().map(|both| both[which])) / RAYS as f64,
            "median": median(spots.iter().map(error)),
            "p99": quantile(spots.iter().map(error), 0.99),
            "wrong": spots.iter().filter(|at| error(at) > RISE / 2.0).count() as f64 / RAYS as f64,
        })
    });
    json!({ "limber": ours, "parry": parrys })
}

/// The same scene, with 307,200 points and with ten times as many.
pub fn by_points(urdf: &str) -> Value {
    json!([640, 2024].map(|width| {
        let stream = Stream::new(urdf, width, lattice);
        let mut mapper = stream.mapper();
        let times = (0..15).map(|index| timed(|| stream.map(&mut mapper, index)));
        json!([stream.points_in_odom.len(), median(times)])
    }))
}
