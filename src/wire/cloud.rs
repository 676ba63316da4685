//! `sensor_msgs/PointCloud2`, and reading the coordinates out of any layout of it.

use super::Header;
use limber_io::cloud_file::MAX_POINTS;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PointField {
    pub name: String,
    pub offset: u32,
    pub datatype: u8,
    pub count: u32,
}

impl PointField {
    pub const FLOAT32: u8 = 7;
    pub const FLOAT64: u8 = 8;
}

/// `data` is borrowed from the middleware's or the bag's buffer, never copied.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PointCloud2<'a> {
    pub header: Header,
    pub height: u32,
    pub width: u32,
    pub fields: Vec<PointField>,
    pub is_bigendian: bool,
    pub point_step: u32,
    pub row_step: u32,
    #[serde(borrow, with = "serde_bytes")]
    pub data: Cow<'a, [u8]>,
    pub is_dense: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("it has no `{0}` field")]
    NoField(&'static str),
    #[error("its `{0}` field has datatype {1}; coordinates must be FLOAT32 or FLOAT64")]
    Datatype(&'static str, u8),
    #[error("its `{0}` field does not fit in a point_step of {1}")]
    OutsidePoint(&'static str, u32),
    #[error("`data` has {found} bytes, but its size and steps call for {needed}")]
    ShortData { needed: u128, found: usize },
    #[error("its {0} points are past the limit of {MAX_POINTS}; crop or thin it")]
    TooLarge(u64),
}

impl PointCloud2<'_> {
    /// A cloud of one row of little-endian x, y, z, each a `datatype`.
    pub fn from_points(header: Header, datatype: u8, points: &[[f64; 3]]) -> PointCloud2<'static> {
        let values = points.iter().flatten();
        let (size, data): (u32, Vec<u8>) = match datatype {
            PointField::FLOAT64 => (8, values.flat_map(|value| value.to_le_bytes()).collect()),
            _ => (4, values.flat_map(|&value| (value as f32).to_le_bytes()).collect()),
        };
        let field = |(name, index): (&str, u32)| PointField {
            name: name.to_owned(),
            offset: index * size,
            datatype,
            count: 1,
        };
        PointCloud2 {
            header,
            height: 1,
            width: (data.len() / (3 * size as usize)) as u32,
            fields: ["x", "y", "z"].into_iter().zip(0..).map(field).collect(),
            is_bigendian: false,
            point_step: 3 * size,
            row_step: data.len() as u32,
            data: data.into(),
            is_dense: true,
        }
    }

    pub fn into_owned(self) -> PointCloud2<'static> {
        PointCloud2 { data: Cow::Owned(self.data.into_owned()), ..self }
    }

    /// Every point, valid or not, once the layout is known to fit the data.
    pub fn points(&self) -> Result<Points<'_>, LayoutError> {
        let axes = [self.axis("x")?, self.axis("y")?, self.axis("z")?];
        let (height, step) = (self.height as usize, self.point_step as usize);
        let row_length = self.width as usize * step;
        // Many publishers leave `row_step` at zero, and it means nothing in a cloud of one row.
        let row_step = (self.row_step as usize).max(row_length);
        let needed = match (height, row_length) {
            (0, _) | (_, 0) => 0,
            _ => (height as u128 - 1) * row_step as u128 + row_length as u128,
        };
        let found = self.data.len();
        if needed > found as u128 {
            return Err(LayoutError::ShortData { needed, found });
        }
        let count = u64::from(self.height) * u64::from(self.width);
        if count > MAX_POINTS as u64 {
            return Err(LayoutError::TooLarge(count));
        }
        Ok(Points {
            data: &self.data[..needed as usize],
            count: count as usize,
            row_step,
            row_length,
            step,
            axes,
            big_endian: self.is_bigendian,
        })
    }

    fn axis(&self, name: &'static str) -> Result<Axis, LayoutError> {
        let field = self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
        let field = field.ok_or(LayoutError::NoField(name))?;
        let size = match field.datatype {
            PointField::FLOAT32 => 4,
            PointField::FLOAT64 => 8,
            other => return Err(LayoutError::Datatype(name, other)),
        };
        if u64::from(field.offset) + size > u64::from(self.point_step) {
            return Err(LayoutError::OutsidePoint(name, self.point_step));
        }
        Ok(Axis { offset: field.offset as usize, double: size == 8 })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Axis {
    offset: usize,
    double: bool,
}

impl Axis {
    fn read(self, point: &[u8], big_endian: bool) -> f64 {
        match (self.double, big_endian) {
            (false, false) => f32::from_le_bytes(bytes_at(point, self.offset)).into(),
            (false, true) => f32::from_be_bytes(bytes_at(point, self.offset)).into(),
            (true, false) => f64::from_le_bytes(bytes_at(point, self.offset)),
            (true, true) => f64::from_be_bytes(bytes_at(point, self.offset)),
        }
    }
}

#[inline]
fn bytes_at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    *bytes[offset..].first_chunk().expect("the layout was checked against point_step")
}

/// A checked layout and its data.
#[derive(Debug, Clone, Copy)]
pub struct Points<'a> {
    data: &'a [u8],
    count: usize,
    row_step: usize,
    row_length: usize,
    step: usize,
    axes: [Axis; 3],
    big_endian: bool,
}

impl<'a> Points<'a> {
    /// Reads any layout.
    pub fn iter(self) -> impl Iterator<Item = [f64; 3]> + Clone + 'a {
        // Counted rather than flattened, so that the mapper can tell how many there will be.
        let (mut row, mut within_row) = (0, 0);
        (0..self.count).map(move |_| {
            if within_row == self.row_length {
                (row, within_row) = (row + self.row_step, 0);
            }
            let point = &self.data[row + within_row..];
            within_row += self.step;
            self.axes.map(|axis| axis.read(point, self.big_endian))
        })
    }

    /// The data and the step, for what nearly every sensor sends: unpadded rows of points that begin
    /// with little-endian `f32` x, y, z.
    pub fn plain(self) -> Option<(&'a [u8], usize)> {
        let unpadded = self.row_step == self.row_length || self.data.len() == self.row_length;
        let leading = self.axes == [0, 4, 8].map(|offset| Axis { offset, double: false });
        (unpadded && leading && !self.big_endian).then_some((self.data, self.step))
    }
}
