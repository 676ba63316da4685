//! A cloud's digest as a message.
//!
//! Its `data` is the CDR of [`Stored`]. A list is stored as planes, each compressed with zstd: the first byte of every
//! item, then the second, and so on. Items are little-endian.

use crate::wire::{self, UInt8MultiArray};
use itertools::Itertools;
use limber_core::terrain::{Cube, Digest, Key, Return};
use limber_io::cloud_file::MAX_POINTS;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::io::Read;
use std::mem::replace;

/// Added to a difference, so that a small one of either sign is in its lowest byte.
const BIAS: u16 = 128;

type Planes = Vec<ByteBuf>;

#[derive(Serialize, Deserialize)]
struct Stored {
    frame: String,
    cell: f64,
    lowered: f64,
    floor: i32,
    is_clipped: bool,
    is_thinned: bool,
    fingerprint: u64,
    sample: Vec<[f32; 3]>,
    /// x, y, and the number of cubes.
    tiles: Planes,
    /// How much the column and the level have grown since the last, 16 bits each; the points; the steps.
    cubes: Planes,
    /// How much the place and the depth have grown; the direction within the bin.
    returns: Planes,
}

pub fn encode(frame: &str, digest: &Digest) -> UInt8MultiArray {
    let &Digest { cell, lowered, floor, is_clipped, is_thinned, fingerprint, .. } = digest;
    let tile = |(Key(x, y), cubes): &(Key, Vec<Cube>)| [*x as u32, *y as u32, cubes.len() as u32];
    let (mut last_cube, mut last_return) = (0, Return::new(0, 0, 0));
    let cube = |cube: &Cube| {
        let before = replace(&mut last_cube, cube.place);
        let grown =
            halves(cube.place, before, |now, before| now.wrapping_sub(before).wrapping_add(BIAS));
        [grown, cube.points, cube.steps]
    };
    let ray = |&it: &Return| {
        let before = replace(&mut last_return, it);
        let deeper = it.depth().wrapping_sub(before.depth()).wrapping_add(BIAS.into());
        [it.place().wrapping_sub(before.place()), deeper, it.within().into()]
    };
    let stored = Stored {
        frame: frame.into(),
        cell,
        lowered,
        floor,
        is_clipped,
        is_thinned,
        fingerprint,
        sample: digest.sample.clone(),
        tiles: pack(digest.tiles.iter().map(tile)),
        cubes: pack(digest.tiles.iter().flat_map(|(_, cubes)| cubes).map(cube)),
        returns: pack(digest.returns.iter().map(ray)),
    };
    let mut message = UInt8MultiArray::default();
    wire::encode(&stored, &mut message.data);
    message
}

/// With the frame of its cloud. `None` unless it is whole and sound.
pub fn decode(message: &UInt8MultiArray) -> Option<(String, Digest)> {
    let stored: Stored = wire::decode(&message.data).ok()?;
    let Stored { frame, cell, lowered, floor, is_clipped, is_thinned, fingerprint, sample, .. } =
        stored;
    let (mut place, mut last) = (0, Return::new(0, 0, 0));
    let mut cubes = unpack(&stored.cubes)?.into_iter().map(|[grown, points, steps]| {
        place = halves(place, grown, |before, grown| before.wrapping_add(grown).wrapping_sub(BIAS));
        Cube { place, points, steps }
    });
    let tile = |[x, y, count]: [u32; 3]| {
        let is_there = (1..=cubes.len()).contains(&(count as usize));
        is_there.then(|| (Key(x as i32, y as i32), cubes.by_ref().take(count as usize).collect()))
    };
    let tiles = unpack(&stored.tiles)?.into_iter().map(tile).collect::<Option<_>>()?;
    let ray = |[further, deeper, within]: [u32; 3]| {
        let depth = last.depth().wrapping_add(deeper).wrapping_sub(BIAS.into());
        last = Return::new(last.place().wrapping_add(further), within as u8, depth);
        last
    };
    let returns = unpack(&stored.returns)?.into_iter().map(ray).collect();
    let digest = Digest {
        cell,
        lowered,
        floor,
        is_clipped,
        fingerprint,
        sample,
        tiles,
        returns,
        is_thinned,
    };
    digest.is_sound().then_some((frame, digest))
}

/// Combines the upper halves of two words, and the lower.
fn halves(a: u32, b: u32, combine: impl Fn(u16, u16) -> u16) -> u32 {
    u32::from(combine((a >> 16) as u16, (b >> 16) as u16)) << 16
        | u32::from(combine(a as u16, b as u16))
}

fn pack(items: impl Iterator<Item = [u32; 3]>) -> Planes {
    let (items, mut compressor) =
        (items.collect_vec(), zstd::bulk::Compressor::new(1).expect("1 is a level"));
    let plane =
        |at: usize| items.iter().map(|item| item[at / 4].to_le_bytes()[at % 4]).collect_vec();
    (0..12)
        .map(|at| compressor.compress(&plane(at)).expect("it makes room for the worst case").into())
        .collect()
}

fn unpack(planes: &Planes) -> Option<Vec<[u32; 3]>> {
    let (mut items, mut bytes) = (Vec::new(), Vec::new());
    for (at, plane) in planes.as_array::<12>()?.iter().enumerate() {
        bytes.clear();
        zstd::Decoder::with_buffer(&plane[..])
            .ok()?
            .take(MAX_POINTS as u64)
            .read_to_end(&mut bytes)
            .ok()?;
        if at == 0 {
            items = vec![[0; 3]; bytes.len()];
        }
        (bytes.len() == items.len()).then_some(())?;
        items
            .iter_mut()
            .zip(&bytes)
            .for_each(|(item, &byte)| item[at / 4] |= u32::from(byte) << (8 * (at % 4)));
    }
    Some(items)
}

#[cfg(test)]
mod tests {
    use super::*;
    use limber_core::math::{Iso, Vec3};
    use limber_core::terrain::{MapConfig, Mapper, Viewpoint};
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_digest_reads_back_the_same_and_a_damaged_one_is_refused_or_mapped() {
        let (sensor, mut random) = (Vec3::z(), rand_pcg::Pcg32::seed_from_u64(1));
        let cloud_to_odom = Iso::new(sensor, Vec3::y());
        let view = Viewpoint {
            cloud_to_odom,
            sensor: Some(sensor),
            robot: Vec3::zeros(),
            body: Vec::new(),
        };
        let points =
            (0..300).map(|_| [(); 3].map(|()| random.random_range(-0.3..0.3))).collect_vec();
        let mut mapper = Mapper::new(MapConfig::new(1.0));
        let digest = mapper.digest(&view, points.into_iter());
        let message = encode("camera", &digest);
        assert_eq!(decode(&message), Some(("camera".into(), digest)));

        let mut refused = 0;
        for _ in 0..300 {
            let (mut damaged, mut stored) =
                (message.clone(), wire::decode::<Stored>(&message.data).unwrap());
            let planes = [&mut stored.tiles, &mut stored.cubes, &mut stored.returns];
            let chosen = planes.into_iter().nth(random.random_range(0..4));
            if let Some(planes) = chosen {
                let mut items = unpack(planes).unwrap();
                let at = random.random_range(0..3 * items.len());
                items.as_flattened_mut()[at] ^= 1 << random.random_range(0..32);
                *planes = pack(items.into_iter());
                wire::encode(&stored, &mut damaged.data);
            } else {
                damaged.data[random.random_range(0..64)] ^= 1 << random.random_range(0..8);
            }
            match decode(&damaged) {
                Some((_, digest)) => mapper.insert_digest(&view, &digest),
                None => refused += 1,
            }
        }
        assert!((50..250).contains(&refused), "{refused}");
    }
}
