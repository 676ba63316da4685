use super::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use serde_json::json;
use std::io::Write;
use std::process::{Command, Stdio};

/// Like a tick's: rows that repeat and oppose each other, joints that are held, and bounds that meet.
fn problem(random: &mut Pcg32) -> Qp {
    let size = random.random_range(1..=24);
    let mut qp = Qp::new(size);
    for index in 0..size {
        qp.centre[index] = random.random_range(-1.0..1.0);
        qp.weights[index] = [0.0, 0.01, 0.1, 1.0, 1.0][random.random_range(0..5)];
        qp.lower[index] = random.random_range(-1.5..0.2);
        qp.upper[index] = qp.lower[index] + [0.0, 0.5, 2.0, 3.0, 1e3][random.random_range(0..5)];
    }
    let equalities = random.random_range(0..8);
    for index in 0..equalities + random.random_range(0..16) {
        let entry = |at: usize, _| match at < size && random.random_bool(0.6) {
            true => random.random_range(-1.0..1.0),
            false => 0.0,
        };
        let mut coefficients = Values::from_fn(entry);
        if let Some(last) = qp.rows.last().filter(|_| random.random_bool(0.2)) {
            coefficients = last.coefficients * [1.0, -1.0][random.random_range(0..2)];
        }
        qp.rows.push(Row {
            coefficients,
            wanted: random.random_range(-1.5..0.5),
            softness: 10_f64.powf(random.random_range(-5.0..0.0)),
            key: (index >= equalities).then_some(index),
        });
    }
    qp
}

fn as_json(qp: &Qp) -> serde_json::Value {
    let cut = |values: &Values| values.as_slice()[..qp.size].to_vec();
    let row =
        |row: &Row| json!([cut(&row.coefficients), row.wanted, row.softness, row.key.is_none()]);
    let unknowns = [&qp.centre, &qp.weights, &qp.lower, &qp.upper].map(cut);
    json!([unknowns, qp.rows.iter().map(row).collect::<Vec<_>>()])
}

#[test]
fn thousands_of_problems_have_the_solution_that_daqp_finds_from_cold_and_from_warm() {
    let Some((python, root)) = crate::test_data::python() else { return };
    let mut random = Pcg32::seed_from_u64(1);
    let problems: Vec<Qp> = (0..4000).map(|_| problem(&mut random)).collect();
    let mut daqp = Command::new(python)
        .arg(root.join("tests/py/oracle/qp.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let text = json!(problems.iter().map(as_json).collect::<Vec<_>>()).to_string();
    daqp.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let answers: Vec<Vec<f64>> =
        serde_json::from_slice(&daqp.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(answers.len(), problems.len());

    let (mut worst, mut cut_short) = (0.0_f64, 0);
    for (mut qp, answer) in problems.into_iter().zip(answers) {
        let centre = qp.centre;
        // The second solve starts from the answer to another problem.
        for is_warm in [false, true] {
            if is_warm {
                qp.centre = -centre;
                qp.solve();
                qp.centre = centre;
            }
            let is_optimal = qp.solve();
            cut_short += usize::from(!is_optimal);
            assert!(qp.lower <= qp.solution && qp.solution <= qp.upper);
            assert!(is_optimal || (0..3).any(|_| qp.solve()));
            let gaps = qp.solution.iter().zip(&answer).map(|(ours, theirs)| (ours - theirs).abs());
            worst = gaps.fold(worst, f64::max);
        }
    }
    println!("worst difference {worst:e}; {cut_short} of 8000 solves met the bound on changes");
    assert!(worst < 1e-6 && cut_short < 160);
}

#[test]
fn rows_that_contradict_each_other_meet_where_their_softness_puts_them() {
    let mut qp = Qp::new(1);
    (qp.weights[0], qp.lower[0], qp.upper[0]) = (1.0, f64::NEG_INFINITY, f64::INFINITY);
    for (key, sign, softness) in [(0, 1.0, 1e-10), (1, -1.0, 3e-10)] {
        qp.rows.push(Row {
            coefficients: Values::ith(0, sign),
            wanted: 1.0,
            softness,
            key: Some(key),
        });
    }
    assert_eq!(crate::test_allocator::count(|| assert!(qp.solve())), 0);
    assert!((qp.solution[0] - 0.5).abs() < 1e-5);
}
