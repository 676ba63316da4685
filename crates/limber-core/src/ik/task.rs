//! What a solver can be asked for. A task has a goal, a miss in radians or their like, and rows of the QP
//! that would cancel the miss.

use super::qp::Row;
use super::{Site, Tree, Values};
use crate::math::{Iso, Vec3, iso, transform_point, wrap_angle};

/// Metres. Nearer than this, a target has no direction.
const ON_ORIGIN: f64 = 1e-9;

/// A goal is a pose in the frame of the tree's root, of which each kind uses a part.
#[derive(Debug, Clone)]
pub enum Task {
    /// The mean of the sites' x axes (two eyes make one gaze) passes through the goal's point.
    Ray(Vec<Site>),
    /// The site is at the goal's point, which is in the frame of `anchor` if there is one. A miss of
    /// `unit` metres counts as a radian.
    Point { site: Site, anchor: Option<Site>, unit: f64 },
    /// The site has the goal's orientation.
    Turn(Site),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// By the shortest way.
    Exact,
    /// For a goal that is out of reach. A ray then matches its elevation and its bearing each by itself,
    /// as people do: by the angle alone it would tip back over the top towards what is behind.
    Yielding,
}

/// A ray. `direction` is a unit vector.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Line {
    pub origin: Vec3,
    pub direction: Vec3,
}

impl Line {
    /// The angle between the ray and the line to `target`; zero for a target on its origin.
    pub fn error(&self, target: &Vec3) -> f64 {
        let to_target = target - self.origin;
        if to_target.norm() < ON_ORIGIN {
            return 0.0;
        }
        self.direction.cross(&to_target).norm().atan2(self.direction.dot(&to_target))
    }

    pub fn transformed(&self, a_to_b: &Iso) -> Self {
        Self {
            origin: transform_point(a_to_b, &self.origin),
            direction: a_to_b.rotation * self.direction,
        }
    }
}

impl Task {
    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        let (sites, anchor) = match self {
            Self::Ray(sites) => (&sites[..], None),
            Self::Point { site, anchor, .. } => (std::slice::from_ref(site), anchor.as_ref()),
            Self::Turn(site) => (std::slice::from_ref(site), None),
        };
        sites.iter().chain(anchor)
    }

    /// A ray's line; of another task, its site's x axis.
    pub fn line(&self, tree: &Tree) -> Line {
        let count = if let Self::Ray(sites) = self { sites.len() } else { 1 };
        let (mut origin, mut sum, mut last) = (Vec3::zeros(), Vec3::zeros(), Vec3::x());
        for site_to_root in self.sites().take(count).map(|site| tree.site_to_root(site)) {
            last = site_to_root.rotation * Vec3::x();
            (origin, sum) = (origin + site_to_root.translation.vector, sum + last);
        }
        Line { origin: origin / count as f64, direction: sum.try_normalize(1e-9).unwrap_or(last) }
    }

    /// The goal like `goal` that the tree meets as it stands.
    pub fn met(&self, tree: &Tree, goal: &Iso) -> Iso {
        match self {
            Self::Ray(_) => {
                let Line { origin, direction } = self.line(tree);
                (origin + direction * (goal.translation.vector - origin).norm()).into()
            }
            Self::Point { site, anchor, .. } => {
                let anchor_to_root = anchor.map(|it| tree.site_to_root(&it)).unwrap_or_default();
                anchor_to_root.inv_mul(&tree.site_to_root(site)).translation.into()
            }
            Self::Turn(site) => iso(Vec3::zeros(), tree.site_to_root(site).rotation),
        }
    }

    /// Appends its rows, each with the size of the miss that it stands for as its softness, and returns
    /// the miss.
    pub fn add_rows(&self, tree: &Tree, goal: &Iso, manner: Manner, rows: &mut Vec<Row>) -> f64 {
        let (target, zero) = (goal.translation.vector, Vec3::zeros());
        let mut add = |wanted: f64, softness: f64, work: &dyn Fn(&mut Values)| {
            let row = Row { coefficients: Values::zeros(), wanted, softness, key: None };
            work(&mut rows.push_mut(row).coefficients);
        };
        match self {
            Self::Ray(sites) => {
                let line = self.line(tree);
                let (miss, distance) = (line.error(&target), (target - line.origin).norm());
                if distance < ON_ORIGIN {
                    return 0.0;
                }
                let towards = (target - line.origin) / distance;
                let share = 1.0 / sites.len() as f64;
                for (wanted, sideways, torque) in turns(&line.direction, &towards, miss, manner) {
                    let softness = if manner == Manner::Exact { miss } else { wanted.abs() };
                    let (force, torque) = (sideways * share / distance, torque * share);
                    add(wanted, softness, &|row| {
                        for site in sites {
                            let origin = tree.site_to_root(site).translation.vector;
                            tree.add_work(site, &origin, &force, &torque, row);
                        }
                    });
                }
                miss
            }
            Self::Point { site, anchor, unit } => {
                let point = tree.site_to_root(site).translation.vector;
                let target =
                    anchor.map_or(target, |it| transform_point(&tree.site_to_root(&it), &target));
                let gap = (target - point) / *unit;
                for axis in 0..3 {
                    let force = Vec3::ith(axis, 1.0 / unit);
                    add(gap[axis], gap.norm(), &|row| {
                        tree.add_work(site, &point, &force, &zero, row);
                        anchor
                            .iter()
                            .for_each(|it| tree.add_work(it, &target, &-force, &zero, row));
                    });
                }
                gap.norm()
            }
            Self::Turn(site) => {
                let gap = goal.rotation / tree.site_to_root(site).rotation;
                let miss = 2.0 * gap.imag().norm().atan2(gap.w.abs());
                let axis = gap.imag().try_normalize(1e-300).unwrap_or(zero) * gap.w.signum();
                for index in 0..3 {
                    let torque = Vec3::ith(index, 1.0);
                    add(axis[index] * miss, miss, &|row| {
                        tree.add_work(site, &zero, &zero, &torque, row)
                    });
                }
                miss
            }
        }
    }
}

/// The two angles by which a ray is to turn. With each: the way in which moving its origin helps, and the
/// axis about which turning it helps.
fn turns(direction: &Vec3, towards: &Vec3, miss: f64, manner: Manner) -> [(f64, Vec3, Vec3); 2] {
    if manner == Manner::Exact {
        let round = turning_axis(direction, towards);
        return [(miss, round.cross(towards), round), (0.0, round, towards.cross(&round))];
    }
    let [(own_left, own_level, own_elevation), (left, level, elevation)] = [direction, towards]
        .map(|way| {
            let level = way.xy().norm();
            (Vec3::z().cross(way) / level.max(1e-9), level, way.z.atan2(level))
        });
    let bearing = wrap_angle(towards.y.atan2(towards.x) - direction.y.atan2(direction.x));
    // A bearing means less and less towards the zenith. The origin does not back away to make a target
    // less steep.
    let about = direction.cross(&own_left) * level / own_level.max(0.3);
    [(bearing * level, left, about), (elevation - own_elevation, Vec3::zeros(), -own_left)]
}

/// The axis that turns one unit vector onto another. Between opposite ones it is a turn to the right.
pub fn turning_axis(from: &Vec3, to: &Vec3) -> Vec3 {
    (from.cross(to).try_normalize(1e-9))
        .or_else(|| (from * from.z - Vec3::z()).try_normalize(1e-3))
        .unwrap_or_else(|| from.cross(&Vec3::x()).normalize())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rig::{BASE, Rig};
    use rand::{RngExt, SeedableRng};

    #[test]
    fn each_kinds_rows_agree_with_finite_differences_of_the_whole_rig() {
        let rig = Rig::builtin();
        let joints: Vec<usize> =
            (0..rig.joints.len()).filter(|&id| rig.joints[id].mimic.is_none()).collect();
        let mut tree = Tree::new(&rig, BASE, &joints);
        let rays = rig.anatomy.arms.clone().map(|arm| arm.unwrap().pointer);
        let [other, site] = rays.map(|ray| tree.site_along(&rig, &ray));
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        for (task, manner) in [
            (Task::Ray(vec![site]), Manner::Exact),
            (Task::Ray(vec![site]), Manner::Yielding),
            (Task::Point { site, anchor: Some(other), unit: 0.5 }, Manner::Exact),
            (Task::Turn(site), Manner::Exact),
        ] {
            let far = if manner == Manner::Yielding { 1e7 } else { 2.0 };
            for _ in 0..100 {
                let at: Vec<f64> =
                    rig.rest.iter().map(|_| random.random_range(-2.0..2.0)).collect();
                let goal =
                    Iso::new(Vec3::from_fn(|_, _| random.random_range(-far..far)), Vec3::y());
                let mut evaluate = |positions: &[f64]| {
                    let mut rows = Vec::new();
                    tree.place(&tree.gather(positions), positions);
                    let line = Line { origin: rays[1].origin, direction: rays[1].direction };
                    let truth = line.transformed(&rig.link_to_base(rays[1].link, positions));
                    assert!(task.line(&tree).error(&(truth.origin + truth.direction)) < 1e-12);
                    assert!(
                        task.add_rows(&tree, &task.met(&tree, &goal), manner, &mut rows) < 1e-9
                    );
                    rows.clear();
                    (task.add_rows(&tree, &goal, manner, &mut rows), rows)
                };
                let (miss, rows) = evaluate(&at);
                for (dof, &joint) in joints.iter().enumerate() {
                    let mut nudged = at.clone();
                    nudged[joint] += 1e-7;
                    let (after, moved) = evaluate(&nudged);
                    let along = |row: &Row| row.coefficients[dof] * row.wanted / miss;
                    let (gain, slope) = match manner {
                        Manner::Exact => (miss - after, rows.iter().map(along).sum()),
                        Manner::Yielding => {
                            (rows[1].wanted - moved[1].wanted, rows[1].coefficients[dof])
                        }
                    };
                    assert!((gain / 1e-7 - slope).abs() < 1e-4, "{task:?} {manner:?}");
                }
            }
        }
    }

    #[test]
    fn opposite_directions_turn_to_the_right_and_upright_ones_still_have_an_axis() {
        assert_eq!(turning_axis(&Vec3::x(), &-Vec3::x()), -Vec3::z());
        assert_eq!(turning_axis(&Vec3::z(), &-Vec3::z()).dot(&Vec3::z()), 0.0);
    }
}
