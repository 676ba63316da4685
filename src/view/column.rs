//! Lists of numbers, packed to about a byte each where they change smoothly.

use base64::Engine;
use serde::Serialize;

/// Values are clamped to this many steps, so that their differences are exact in JavaScript too.
const MOST_STEPS: f64 = (1u64 << 49) as f64;

/// Values rounded to multiples of `step`. `data` is base64 of their second differences, as zigzag
/// LEB128 integers; `unpack` in web/src/track.ts reads it.
#[derive(Debug, Serialize)]
pub struct Column {
    step: f64,
    data: String,
}

impl Column {
    /// A value that is not finite repeats the one before it.
    pub fn pack(step: f64, values: impl IntoIterator<Item = f64>) -> Self {
        let mut bytes = Vec::new();
        let (mut last, mut last_slope) = (0, 0);
        for value in values {
            let steps = (value / step).round().clamp(-MOST_STEPS, MOST_STEPS) as i64;
            let slope = if value.is_finite() { steps - last } else { 0 };
            let change = slope - last_slope;
            let mut code = ((change << 1) ^ (change >> 63)) as u64;
            while code >= 0x80 {
                bytes.push(code as u8 | 0x80);
                code >>= 7;
            }
            bytes.push(code as u8);
            (last, last_slope) = (last + slope, slope);
        }
        Self { step, data: base64::engine::general_purpose::STANDARD.encode(bytes) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(column: &Column) -> Vec<u8> {
        base64::engine::general_purpose::STANDARD.decode(&column.data).unwrap()
    }

    #[test]
    fn holds_zigzag_second_differences() {
        let column = Column::pack(0.5, [1.0, 2.0, 3.0, 3.0, 103.0]);
        assert_eq!(bytes(&column), [4, 0, 0, 3, 0x90, 0x03]);
    }

    #[test]
    fn a_value_that_is_not_finite_repeats_the_one_before() {
        let broken = Column::pack(1.0, [5.0, f64::NAN, f64::INFINITY, 7.0]);
        assert_eq!(bytes(&broken), bytes(&Column::pack(1.0, [5.0, 5.0, 5.0, 7.0])));
    }

    #[test]
    fn huge_values_do_not_overflow() {
        assert!(bytes(&Column::pack(1e-4, [f64::MAX, f64::MIN, f64::MAX])).len() <= 24);
    }
}
