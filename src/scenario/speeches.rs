//! The recordings that a scenario says. Each is read once.

use limber_core::speech::Utterance;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

const MAX_HOURS: f64 = 4.0;

#[derive(Default)]
pub struct Speeches {
    read: BTreeMap<PathBuf, Arc<Utterance>>,
    seconds: f64,
}

impl Speeches {
    pub fn load(&mut self, path: PathBuf) -> Result<Arc<Utterance>, String> {
        if let Some(known) = self.read.get(&path) {
            return Ok(known.clone());
        }
        let utterance = limber_io::load_speech(&path)?;
        self.seconds += utterance.seconds();
        if self.seconds > MAX_HOURS * 3600.0 {
            return Err(format!("there are over {MAX_HOURS} hours of speech; split the scenario"));
        }
        Ok(self.read.entry(path).or_insert(utterance.into()).clone())
    }

    pub fn files(self) -> Vec<PathBuf> {
        self.read.into_keys().collect()
    }
}
