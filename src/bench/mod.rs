//! Times the tick and the mapper, and parry3d beside them. `docs/performance.md` gives the methods.

mod clouds;
mod ticks;

use clap::Parser;
use serde_json::json;
use std::path::PathBuf;
use std::time::Instant;

#[derive(Parser)]
enum Job {
    /// Walk a robot up stairs
    Ticks { urdf: PathBuf },
    /// Map clouds, and write the points of each to NAME.f32 in a folder
    Clouds { urdf: PathBuf, folder: PathBuf },
    /// Ten times the points, the joints and the players, and a thousand times the elements
    Growth { urdf: PathBuf },
}

/// Prints one job's figures as JSON. Times are seconds and lengths metres.
pub fn run_benchmarks() {
    let read = |urdf| std::fs::read_to_string(urdf).expect("the URDF is readable");
    let figures = match Job::parse_from(std::env::args().filter(|word| word != "--bench")) {
        Job::Ticks { urdf } => ticks::on_stairs(&urdf),
        Job::Clouds { urdf, folder } => clouds::beside_parry(&read(urdf), &folder),
        Job::Growth { urdf } => {
            let urdf = read(urdf);
            let (points, joints) = (clouds::by_points(&urdf), ticks::by_joints(&urdf));
            let (players, elements) = (ticks::by_players(&urdf), ticks::by_elements(&urdf));
            json!({ "points": points, "joints": joints, "players": players, "elements": elements })
        }
    };
    println!("{figures}");
}

fn timed<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed().as_secs_f64()
}

fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}
