//! What the players' elements tell the controller on a tick, as if it had come with that tick's inputs.

use super::sequence::{Act, Deed, Due, Instruction};
use super::{Command, Controller};
use crate::math::Iso;
use std::sync::Arc;

impl Controller {
    /// Once the players' clocks have run.
    pub(super) fn act(&mut self) {
        let drove = std::mem::take(&mut self.sequencer.drives);
        if !self.sequencer.due.is_empty() {
            // The players keep theirs throughout, so dropping this frees nothing.
            let repertoire = self.sequencer.players.repertoire.clone();
            for index in 0..self.sequencer.due.len() {
                let due = self.sequencer.due[index];
                self.carry_out(&repertoire.0[due.track].acts[due.act], due);
            }
        }
        // A player that is paused or stopped in mid-stride.
        if drove && !self.sequencer.drives {
            self.commanded = Default::default();
        }
        self.sequencer.voice.into_iter().for_each(|voice| self.mouth.set(voice));
    }

    fn carry_out(&mut self, act: &Act, Due { begins, progress, .. }: Due) {
        if self.stop.is_latched {
            return;
        }
        if let Some(reactions) = act.reactions.as_ref().filter(|_| begins) {
            self.hits.borrow_reactions(Some(reactions));
        }
        let frame_to_odom = act.link.map_or(Iso::identity(), |link| {
            let link_to_base = self.rig.link_to_base(link, &self.frame.positions);
            self.cx.plan_to_odom * self.frame.actual_base_to_odom() * link_to_base
        });
        for deed in act.deeds.iter().filter(|deed| begins || deed.is_held()) {
            self.sequencer.drives |= matches!(deed, Deed::Velocity(_));
            let is_stop = *deed == Deed::Command(Command::EmergencyStop);
            self.frame.status.played_stops += u64::from(is_stop);
            self.accept(&mut deed.input(progress, &frame_to_odom));
        }
        for order in act.orders.iter().filter(|_| begins) {
            let is_refused = self.sequencer.players.carry_out(order).is_err();
            self.frame.status.ignored_inputs += u64::from(is_refused);
        }
        if self.halted_by().is_some() {
            self.drop_orders();
        }
    }

    /// Reactions that a sequence brought go with it, while `instruction` still keeps them from being freed.
    pub(super) fn instruct(&mut self, instruction: &mut Instruction) {
        self.sequencer.players.obey(instruction);
        let acts = self.sequencer.players.repertoire.0.iter().flat_map(|track| &track.acts);
        let mut loaded = acts.filter_map(|act| act.reactions.as_ref());
        if self.hits.borrowed().is_some_and(|its| !loaded.any(|it| Arc::ptr_eq(it, its))) {
            self.hits.borrow_reactions(None);
        }
    }
}
