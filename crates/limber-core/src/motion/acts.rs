//! What the players' elements tell the controller on a tick, as if it had come with that tick's inputs.

use super::gait::{GroundPose, Walker};
use super::sequence::{Act, Deed, Due, Instruction};
use super::{Command, Controller, Input};
use crate::math::Iso;
use std::sync::Arc;

/// A goal that a player gave. The walk pauses, resumes and stops with that player, and goes on past its end.
#[derive(Clone, Copy)]
pub struct PlayedGoal {
    /// `None` once it has come to its own end.
    player: Option<u64>,
    goal: GroundPose,
    waits: bool,
}

impl Controller {
    /// Once the players' clocks have run.
    pub(super) fn act(&mut self) {
        let drove = std::mem::take(&mut self.sequencer.drives);
        self.follow_played_goal();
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

    fn follow_played_goal(&mut self) {
        let Some(mut played) = self.played_goal.take() else { return };
        let players = &self.sequencer.players;
        played.player.take_if(|number| players.finished.contains(number));
        let player = players.list.iter().find(|it| Some(it.number) == played.player);
        let waits = player.is_some_and(|player| players.is_frozen(player));
        let is_cut = player.is_none() && (played.player.is_some() || self.sequencer.footwork.halts);
        let is_under_way = self.walker.as_ref().is_some_and(Walker::has_own_goal);
        if waits || is_cut {
            self.obey(Command::ReleaseGoal);
        } else if played.waits {
            self.accept(&mut Input::Goal(played.goal));
        }
        if waits || !is_cut && (is_under_way || played.waits) {
            self.played_goal = Some(PlayedGoal { waits, ..played });
        }
    }

    fn carry_out(&mut self, act: &Act, Due { player, begins, progress, .. }: Due) {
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
            deed.target().inspect(|&target| self.frame.status.played_targets[target] += 1);
            let mut input = deed.input(progress, &frame_to_odom);
            self.accept(&mut input);
            if let Input::Goal(goal) = input
                && input.is_valid()
            {
                self.played_goal = Some(PlayedGoal { player: Some(player), goal, waits: false });
            }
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
        self.sequencer.players.obey(instruction, self.frame.age);
        let acts = self.sequencer.players.repertoire.0.iter().flat_map(|track| &track.acts);
        let mut loaded = acts.filter_map(|act| act.reactions.as_ref());
        if self.hits.borrowed().is_some_and(|its| !loaded.any(|it| Arc::ptr_eq(it, its))) {
            self.hits.borrow_reactions(None);
        }
    }
}
