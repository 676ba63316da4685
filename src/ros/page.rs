//! The parameter `page`: the page of `limber live`, for this node.

use super::parameters::Parameters;
use super::{Result, Shared};
use crate::live::{Host, Listener, Page, Release, Setup};
use crate::pipeline::{Incoming, Pipeline};
use crate::wire::{DiagnosticStatus, Header};
use limber_core::sequence::Director;
use limber_core::{Controller, Input};
use limber_io::RigSource;
use parking_lot::Mutex;
use std::sync::Arc;

/// A port that is taken, and all that the page needs of the controller before that goes to its thread.
pub struct Reserved(Listener, Setup);

pub fn reserve(
    parameters: &Parameters,
    source: &RigSource,
    rig: &Arc<limber_core::Rig>,
    controller: &Controller,
    director: &Arc<Mutex<Director>>,
) -> Result<Option<Reserved>> {
    let Some(address) = parameters.page else { return Ok(None) };
    let listener = Listener::bind(address).map_err(|why| format!("parameter `page`: {why}"))?;
    let setup = Setup {
        rig: rig.clone(),
        meshes: source.meshes(),
        abilities: controller.abilities(),
        first: controller.frame().clone(),
        director: director.clone(),
        folder: parameters.page_folder.as_deref().unwrap_or("clips").into(),
        sequences: parameters.sequences.iter().map(Into::into).collect(),
        protected: source.files(),
        has_hardware: !parameters.use_sim_time,
    };
    Ok(Some(Reserved(listener, setup)))
}

impl Reserved {
    pub fn serve(self, shared: &Arc<Shared>) -> Result<Page> {
        let url = format!("{}\n", self.0.url);
        let page = Page::serve(self.0, self.1, shared.clone())?;
        // Not in the log, which would tell its token to all on `/rosout`.
        crate::cli::print(&url);
        Ok(page)
    }
}

impl Host for Shared {
    /// As a topic would bring it, so that it takes the place of what an earlier message or an action asked for.
    fn send(&self, input: Input) -> bool {
        matches!(input, Input::Velocity(_) | Input::Goal(_)).then(|| self.sensor.look(self));
        self.tell(|pipeline| match (Incoming::of(&input, Header::default()), input) {
            (Some(message), _) => pipeline.accept(self.timeline.now(), &message),
            (_, Input::Command(command)) => pipeline.command(command),
            (_, other) => vec![other],
        })
    }

    fn stop(&self, why: &str) {
        Shared::stop(self, why);
    }

    fn begin_release(&self) -> Release<'_> {
        Box::new(Shared::begin_release(self))
    }

    fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    fn problems(&self) -> Vec<String> {
        let statuses = self.problems.lock();
        let is_news = |it: &&DiagnosticStatus| {
            it.level != DiagnosticStatus::OK && !it.name.ends_with("motion")
        };
        let warnings = statuses.iter().filter(is_news).map(|status| status.message.clone());
        warnings.collect()
    }
}
