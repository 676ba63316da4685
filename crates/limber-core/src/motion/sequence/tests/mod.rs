//! Players and orders, with no robot in the loop. `tests/py/test_sequences*.py` judge the motion.

mod editing;
mod players;
mod random;
mod smoothness;

use super::span::nanos;
use super::*;
use crate::error::Error;
use crate::math::{Vec2, Vec3};
use crate::rig::Rig;
use crate::tests::yaml;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

const TICK: i64 = 2_000_000;

static HUMANOID: LazyLock<(Arc<Rig>, Director)> = LazyLock::new(|| {
    let rig = Arc::new(Rig::builtin());
    (rig.clone(), Director::new(rig))
});

/// Reads YAML, and gives line 0 to each clip, key, sequence and element.
fn located<T: serde::de::DeserializeOwned>(text: &str) -> T {
    fn locate(value: &mut Value) {
        for (key, value) in value.as_object_mut().into_iter().flatten() {
            locate(value);
            let entries = match (key.as_str(), value) {
                ("clips" | "sequences", Value::Object(named)) => named.values_mut().collect(),
                ("keys" | "elements", Value::Array(list)) => list.iter_mut().collect(),
                ("element", element @ Value::Object(_)) => vec![element],
                _ => Vec::new(),
            };
            entries.into_iter().for_each(|entry| *entry = serde_json::json!([0, entry.take()]));
        }
    }
    let mut value = yaml(text);
    locate(&mut value);
    serde_json::from_value(value).unwrap()
}

struct Stage {
    rig: Arc<Rig>,
    director: Director,
    sequencer: Sequencer,
    bearings: Bearings,
    /// All that was asked of the legs.
    walked: Vec2,
    turned: f64,
    cues: Vec<(String, u64)>,
}

impl Stage {
    fn new(script: &str) -> Self {
        let (rig, director) = HUMANOID.clone();
        let mut stage = Self {
            sequencer: Sequencer::new(&rig, TICK),
            bearings: Bearings { heading: 0.0, eyes: Vec3::zeros(), notice: 0.7, answer: None },
            rig,
            director,
            walked: Vec2::zeros(),
            turned: 0.0,
            cues: Vec::new(),
        };
        stage.load(script).unwrap();
        stage
    }

    /// Every order goes through JSON first, as it does in a recording.
    fn try_order(&mut self, order: Order) -> Result<Arc<Receipt>, Error> {
        let order = serde_json::from_str(&serde_json::to_string(&order).unwrap()).unwrap();
        let mut instruction = self.director.instruct(order)?;
        let heap_calls =
            crate::test_allocator::count(|| self.sequencer.players.obey(&mut instruction, 0));
        assert_eq!(heap_calls, 0);
        Ok(instruction.receipt)
    }

    fn load(&mut self, text: &str) -> Result<(), Error> {
        self.try_order(Order::Load(located(text))).map(drop)
    }

    /// `text` is the order in YAML. Returns how many players it matched.
    fn order(&mut self, text: &str) -> Result<usize, Refusal> {
        let receipt = self.try_order(located(text)).unwrap();
        *receipt.outcome.get().unwrap()
    }

    fn refusal(&mut self, text: &str) -> String {
        self.try_order(located(text)).unwrap_err().message
    }

    fn edit(&mut self, sequence: &str, element: &str) -> Result<Arc<Receipt>, Error> {
        let element = crate::error::Located(0, yaml(element));
        self.try_order(Order::Edit(Box::new(Edit { sequence: sequence.into(), element })))
    }

    fn step(&mut self, elapsed: i64) {
        let step =
            || self.sequencer.step(&self.rig, &self.bearings, &mut Default::default(), elapsed);
        assert_eq!(crate::test_allocator::count(step), 0);
        let Footwork { shift, turn, .. } = self.sequencer.footwork;
        (self.walked, self.turned) = (self.walked + shift, self.turned + turn);
        self.cues.extend(self.sequencer.take_cues().iter().map(|(name, n)| (name.into(), n)));
    }

    fn wait(&mut self, seconds: f64) {
        (0..nanos(seconds) / TICK).for_each(|_| self.step(TICK));
    }

    fn players(&mut self) -> Vec<PlayerReport> {
        let receipt = self.try_order(Order::List).unwrap();
        receipt.player_list.as_ref().unwrap().get().unwrap().players.to_vec()
    }

    fn cue_counts(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        self.cues.iter().for_each(|(name, n)| *counts.entry(name.clone()).or_default() += n);
        counts
    }

    fn cue_names(&self) -> Vec<&str> {
        self.cues.iter().map(|(name, _)| name.as_str()).collect()
    }
}
