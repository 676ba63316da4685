//! The players in flight, and what each order does to them.

use super::Name;
use super::animation::Manner;
use super::order::*;
use super::player::Player;
use super::track::{Repertoire, Run};
use smart_default::SmartDefault;

use arrayvec::ArrayVec;
use std::sync::Arc;

#[derive(Debug, SmartDefault)]
pub struct Players {
    pub repertoire: Arc<Repertoire>,
    /// In the order in which they were started, which is that of their layers. It never grows past
    /// its first capacity.
    #[default(Vec::with_capacity(MAX_PLAYERS))]
    pub list: Vec<Player>,
    pub paused_groups: ArrayVec<Name, MAX_PAUSED_GROUPS>,
    pub upset: Upset,
    started: u64,
    pub finished: ArrayVec<u64, MAX_PLAYERS>,
}

/// What has happened to the players since the last tick, other than the passing of time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Upset {
    /// A player has come or gone, so the layer may not continue the last.
    pub recast: bool,
    /// Its velocity may not.
    pub jolted: bool,
    /// The least seconds for the way to the new layer, and the highest speed, where a clip says.
    pub pace: Option<(f64, f64)>,
    /// A player that was moving the body was cut short.
    pub halted: bool,
}

impl Upset {
    /// `player` comes, at `end` 0, or goes, at 1.
    fn note(&mut self, player: &Player, run: &Run, end: usize) {
        (self.recast, self.jolted) = (true, true);
        if let Some(Manner { fades, speed }) = player.manner(run) {
            let (time, slowest) = self.pace.unwrap_or((0.0, speed));
            self.pace = Some((time.max(fades[end]), slowest.min(speed)));
        }
    }

    fn cut_short(&mut self, player: &Player, run: &Run) {
        self.note(player, run, 1);
        self.halted |= run.has_stepped(player.walked_to);
    }
}

impl Players {
    /// Each player, and what it plays.
    pub fn iter(&self) -> impl Iterator<Item = (&Player, Run<'_>)> {
        self.list.iter().map(|player| (player, player.run(&self.repertoire)))
    }

    pub fn is_frozen(&self, player: &Player) -> bool {
        player.paused || self.paused_groups.contains(&player.group)
    }

    /// Leaves the old repertoire in `instruction`.
    pub fn obey(&mut self, instruction: &mut Instruction, age: i64) {
        if !Arc::ptr_eq(&self.repertoire, &instruction.repertoire) {
            std::mem::swap(&mut self.repertoire, &mut instruction.repertoire);
            self.carry_over(&instruction.repertoire);
        }
        instruction.receipt.player_list.iter().for_each(|cell| _ = cell.set(self.report(age)));
        let (started, outcome) = (self.started, self.carry_out(&instruction.order));
        if self.started > started {
            instruction.receipt.player.set(self.started).ok();
        }
        instruction.receipt.outcome.set(outcome).ok();
    }

    /// Returns how many players it started or matched.
    pub fn carry_out(&mut self, order: &Order) -> Result<usize, Refusal> {
        match order {
            Order::Load(_) | Order::Edit(_) | Order::Remove(_) => Ok(0),
            Order::Play(play) => self.start(play),
            Order::Stop(players) => {
                // The legs may still be catching up with a player that has ended.
                self.upset.halted |= *players == Selection::default();
                Ok(self.stop(|player, all| player.matches(all, players)))
            }
            Order::Pause(players) => self.pause(players, true),
            Order::Resume(players) => self.pause(players, false),
            Order::SetSpeed(players, speed) => {
                Ok(self.change(players, |player, run| player.set_speed(run, *speed)))
            }
            Order::List => Ok(self.list.len()),
        }
    }

    /// As an order to pause would, so that only an order resumes them.
    pub fn pause_those(&mut self, is_chosen: impl Fn(&Run) -> bool) {
        for player in self.list.iter_mut().filter(|player| !player.paused) {
            player.paused = is_chosen(&player.run(&self.repertoire));
            self.upset.jolted |= player.paused;
        }
    }

    /// Removes those that have ended.
    pub fn retire(&mut self) {
        let Self { list, repertoire, upset, finished, .. } = self;
        list.retain(|player| {
            let run = player.run(repertoire);
            let is_over = player.ran && player.is_over(&run);
            if is_over {
                upset.note(player, &run, 1);
                finished.is_full().then(|| finished.remove(0));
                finished.push(player.number);
            }
            !is_over
        });
    }

    fn carry_over(&mut self, old: &Repertoire) {
        let Self { list, repertoire, upset, .. } = self;
        list.retain_mut(|player| {
            let (before, track) = (player.run(old), &old.0[player.track]);
            let Some(place) = repertoire.find(&track.name) else {
                upset.cut_short(player, &before);
                return false;
            };
            player.track = place;
            if !Arc::ptr_eq(track, &repertoire.0[place]) {
                let after = player.run(repertoire);
                upset.note(player, &before, 1);
                player.carry_over(&before, &after);
                upset.note(player, &after, 0);
            }
            true
        });
    }

    fn start(&mut self, play: &Play) -> Result<usize, Refusal> {
        let Some(track) = self.repertoire.find(&play.sequence) else { return Ok(0) };
        self.stop(|player, _| player.name.as_str() == play.player);
        if self.list.len() == MAX_PLAYERS {
            return Err(Refusal::TooManyPlayers);
        }
        self.started += 1;
        let player = Player::new(play, track, self.started);
        self.upset.note(&player, &player.run(&self.repertoire), 0);
        self.list.push(player);
        Ok(1)
    }

    fn stop(&mut self, is_chosen: impl Fn(&Player, &Repertoire) -> bool) -> usize {
        let Self { list, repertoire, upset, .. } = self;
        let stopped = list.extract_if(.., |player| is_chosen(player, repertoire));
        stopped.map(|player| upset.cut_short(&player, &player.run(repertoire))).count()
    }

    /// A group has a switch of its own, so players that join it while it is off wait too, and one
    /// that was paused by name stays so when it is back on.
    fn pause(&mut self, players: &Selection, paused: bool) -> Result<usize, Refusal> {
        let only_a_group = players.player.is_empty() && players.sequence.is_empty();
        let group = Name::from(&players.group).unwrap_or_default();
        if only_a_group && !paused {
            self.paused_groups.retain(|other| !group.is_empty() && *other != group);
        }
        if !only_a_group || group.is_empty() {
            return Ok(self.change(players, |player, _| player.paused = paused));
        }
        if paused && !self.paused_groups.contains(&group) {
            self.paused_groups.try_push(group).map_err(|_| Refusal::TooManyGroups)?;
        }
        Ok(self.change(players, |_, _| ()))
    }

    fn change(&mut self, players: &Selection, change: impl Fn(&mut Player, &Run)) -> usize {
        let repertoire = &*self.repertoire;
        let chosen = self.list.iter_mut().filter(|player| player.matches(repertoire, players));
        let count = chosen.map(|player| change(player, &player.run(repertoire))).count();
        self.upset.jolted |= count > 0;
        count
    }

    fn report(&self, age: i64) -> PlayerList {
        let reports = self.iter().map(|(player, run)| player.report(&run, self.is_frozen(player)));
        let (paused_groups, finished) = (self.paused_groups.clone(), self.finished.clone());
        PlayerList { age, players: reports.collect(), paused_groups, finished }
    }
}
