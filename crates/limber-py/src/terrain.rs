//! Clouds to terrain snapshots.

use crate::convert::{Numbers, invalid, warn};
use limber_core::error::find_name;
use limber_core::terrain::{Mapper, Terrain, Unfit, Viewpoint, capsules, vet};
use limber_core::{Frame, Iso, Rig};
use pyo3::prelude::*;
use std::sync::Arc;

/// For a sensor that is fixed to a link, or with `None` for a ready-made map in `odom`.
pub fn viewpoint(
    rig: &Rig,
    frame: &Frame,
    positions: &[f64],
    mount: Option<(&str, Iso)>,
) -> PyResult<Viewpoint> {
    let base_to_odom = frame.actual_base_to_odom();
    let place = |(name, sensor_to_link): (&str, Iso)| {
        let named = || rig.links.iter().enumerate().filter(|(_, link)| !link.name.is_empty());
        let index = find_name("link", name, named().map(|(_, link)| &*link.name))?;
        let (link, _) = named().nth(index).expect("it was found among them");
        Ok(base_to_odom * rig.link_to_base(link, positions) * sensor_to_link)
    };
    let sensor_to_odom = mount.map(place).transpose().map_err(invalid::<limber_core::Error>)?;
    Ok(Viewpoint {
        cloud_to_odom: sensor_to_odom.unwrap_or_default(),
        sensor: sensor_to_odom.map(|pose| pose.translation.vector),
        robot: frame.status.gait.ground,
        body: capsules(rig, &base_to_odom, positions, mount.is_none()),
    })
}

/// `None`, with a warning, for a cloud with no valid point: a working sensor may see nothing.
pub fn map(
    mapper: &mut Mapper,
    viewpoint: &Viewpoint,
    cloud: &Numbers,
) -> PyResult<Option<Arc<Terrain>>> {
    let (py, numbers) = (cloud.py(), cloud.as_array());
    let shape = numbers.shape();
    if shape.len() < 2 || shape.last() != Some(&3) {
        return Err(invalid(format!("`points` must be rows of 3 numbers; its shape is {shape:?}")));
    }
    let numbers = numbers.as_standard_layout();
    let rows = numbers.as_slice().expect("the layout is standard").as_chunks::<3>().0;
    let points = rows.iter().copied();
    match vet(points.clone(), viewpoint.sensor.is_some()) {
        Ok(()) => {}
        Err(why @ (Unfit::Empty | Unfit::Invalid(_))) => {
            return warn(py, format!("a cloud was dropped: {why}")).map(|()| None);
        }
        Err(why) => return Err(invalid(format!("`points` is no terrain: {why}"))),
    }
    mapper.insert(viewpoint, points.clone());
    // A first map is moved to meet the feet, and goes back where it says it is when it comes again.
    if mapper.is_levelled() {
        mapper.insert(viewpoint, points);
    }
    Ok(Some(mapper.snapshot()))
}
