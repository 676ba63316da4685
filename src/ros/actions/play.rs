//! `~/play` and `~/say`.

use super::{Feedback, Goal, Job, PRE_EMPTED};
use crate::ros::parameters::Parsed;
use crate::ros::sequences::{Desk, Request};
use limber_core::sequence::{Order, Receipt, Selection, seconds};
use ros_env::limber::action::{self, Play_Feedback, Play_Result, Speak_Feedback, Speak_Result};
use ros_env::limber::srv::PlaySequence_Request;
use std::sync::Arc;

/// For goals that name no player.
const PLAYER: &str = "_action";

pub struct Show {
    player: String,
    /// Of the order that started it.
    receipt: Arc<Receipt>,
}

impl Show {
    fn progress(&self, desk: &Desk) -> Parsed<Option<Play_Feedback>> {
        let Some(list) = desk.players() else {
            return Ok(Some(Play_Feedback { state: "approaching".into(), ..Default::default() }));
        };
        let number = self.receipt.player.get().copied();
        match list.players.iter().find(|player| *player.name == self.player) {
            _ if list.finished.iter().any(|&it| Some(it) == number) => Ok(None),
            Some(player) if Some(player.number) != number => Err(PRE_EMPTED.into()),
            Some(player) if player.state == "holding" => Ok(None),
            Some(player) => {
                let [time, length] = [player.time, player.end].map(seconds);
                Ok(Some(Play_Feedback { state: player.state.into(), time, length }))
            }
            None => Err("its player was stopped".into()),
        }
    }
}

impl Job for Show {
    type Action = action::Play;

    fn begin(desk: &Desk, goal: &Goal<Self>) -> Parsed<Self> {
        let action::Play_Goal { sequence, player, group, speed, offset, loops, hold } =
            goal.clone();
        let player = if player.is_empty() { PLAYER.into() } else { player };
        let request = PlaySequence_Request {
            sequence,
            player: player.clone(),
            group,
            speed,
            offset,
            loops,
            hold,
            paused: false,
        };
        Ok(Self { player, receipt: desk.order(Request::play(request)?)? })
    }

    fn watch(&mut self, desk: &Desk) -> Parsed<Option<Feedback<Self>>> {
        self.progress(desk)
    }

    fn give_up(&self, desk: &Desk) {
        if self.progress(desk).is_ok() {
            desk.order(
                Order::Stop(Selection { player: self.player.clone(), ..Selection::default() })
                    .into(),
            )
            .ok();
        }
    }

    fn result(message: String) -> Play_Result {
        Play_Result { message }
    }

    fn replaces(&self, older: &Self) -> bool {
        self.player == older.player
    }
}

pub struct Speech(Show);

impl Job for Speech {
    type Action = action::Speak;

    fn begin(desk: &Desk, goal: &Goal<Self>) -> Parsed<Self> {
        let (receipt, _) = desk.say(&goal.file, &goal.mouth_cues)?;
        Ok(Self(Show { player: limber_core::sequence::SAY.into(), receipt }))
    }

    fn watch(&mut self, desk: &Desk) -> Parsed<Option<Feedback<Self>>> {
        let feedback = self.0.progress(desk)?;
        Ok(feedback.map(|Play_Feedback { state, time, length }| Speak_Feedback {
            state,
            time,
            length,
        }))
    }

    fn give_up(&self, desk: &Desk) {
        self.0.give_up(desk);
    }

    fn result(message: String) -> Speak_Result {
        Speak_Result { message }
    }
}
