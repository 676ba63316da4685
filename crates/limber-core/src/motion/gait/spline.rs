//! A value that can be sent somewhere new at any moment without a jump in its velocity or its
//! acceleration.

/// A quintic in time, which carries on in a straight line after its end.
#[derive(Debug, Clone, Copy, Default)]
pub struct QuinticSpline {
    start: f64,
    duration: f64,
    /// Of the time since `start`, lowest power first.
    coefficients: [f64; 6],
    end_value: f64,
    end_rate: f64,
}

impl QuinticSpline {
    pub fn at_rest(value: f64) -> Self {
        Self::moving(0.0, value, 0.0)
    }

    pub fn moving(now: f64, value: f64, rate: f64) -> Self {
        Self { start: now, end_value: value, end_rate: rate, ..Self::default() }
    }

    pub fn at(&self, time: f64) -> f64 {
        self.state(time)[0]
    }

    pub fn end(&self) -> f64 {
        self.end_value
    }

    /// Reaches `value` at `end`, moving at `rate`.
    pub fn go(&mut self, now: f64, end: f64, value: f64, rate: f64) {
        let [from, velocity, acceleration] = self.state(now);
        let t = (end - now).max(1e-3);
        let distance = value - from - velocity * t - 0.5 * acceleration * t * t;
        let speed = (rate - velocity - acceleration * t) * t;
        let bend = -acceleration * t * t;
        let coefficients = [
            from,
            velocity,
            0.5 * acceleration,
            (10.0 * distance - 4.0 * speed + 0.5 * bend) / t.powi(3),
            (-15.0 * distance + 7.0 * speed - bend) / t.powi(4),
            (6.0 * distance - 3.0 * speed + 0.5 * bend) / t.powi(5),
        ];
        *self = Self { start: now, duration: t, coefficients, end_value: value, end_rate: rate };
    }

    /// Comes to rest at `value` by `end`; sooner, where taking that long would overshoot.
    pub fn stop_at(&mut self, now: f64, end: f64, value: f64) {
        let [from, velocity, _] = self.state(now);
        let braking = 2.0 * (value - from) / velocity;
        let allowed = end - now;
        let duration =
            if braking > 0.0 { braking.max(0.3 * allowed).min(allowed) } else { allowed };
        self.go(now, now + duration, value, 0.0);
    }

    /// The value, its rate and its acceleration.
    pub fn state(&self, time: f64) -> [f64; 3] {
        let t = (time - self.start).max(0.0);
        if t >= self.duration {
            return [self.end_value + self.end_rate * (t - self.duration), self.end_rate, 0.0];
        }
        let [value, rate, half_acceleration] = self
            .coefficients
            .iter()
            .rev()
            .fold([0.0; 3], |[p, v, a], c| [p * t + c, v * t + p, a * t + v]);
        [value, rate, 2.0 * half_acceleration]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_target_midway_keeps_value_rate_and_acceleration() {
        let mut spline = QuinticSpline::at_rest(1.0);
        spline.go(0.0, 1.0, 3.0, 0.5);
        let before = spline.state(0.3);
        spline.go(0.3, 0.8, -2.0, 1.0);
        for (before, after) in before.iter().zip(spline.state(0.3)) {
            assert!((before - after).abs() < 1e-12);
        }
        let [value, rate, acceleration] = spline.state(0.8 - 1e-9);
        assert!(
            (value + 2.0).abs() < 1e-6 && (rate - 1.0).abs() < 1e-6 && acceleration.abs() < 1e-4
        );
    }

    #[test]
    fn stopping_close_by_at_speed_does_not_overshoot() {
        let mut spline = QuinticSpline::moving(0.0, 0.0, 1.0);
        spline.stop_at(0.0, 1.0, 0.2);
        assert!((0..=100).all(|step| spline.at(f64::from(step) * 0.01) <= 0.2 + 1e-12));
        assert_eq!(spline.at(1.0), 0.2);
    }
}
