//! Sequences: timed shows that are layered with the live behaviours.
//!
//! | Side | Type | |
//! |---|---|---|
//! | any thread | [`Order`] | one request, as plain data |
//! | any thread | [`Director`] | checks an order, builds what it loads, and makes an [`Instruction`] |
//! | control | `Sequencer` | obeys instructions, and runs the players |
//!
//! ```
//! # use limber_core::{sequence::*, *};
//! # let mut robot = Description::new("stand");
//! # let pan = JointDescription::revolute("pan", [0.0, 0.0, 1.0], [0.0, 0.0, 1.0], -1.5..=1.5, 6.0);
//! # let tilt = JointDescription::revolute("tilt", [0.0; 3], [0.0, 1.0, 0.0], -0.8..=0.8, 6.0);
//! # let neck = robot.attach(0, "neck", pan);
//! # robot.attach(neck, "head", tilt);
//! # let rig = std::sync::Arc::new(Rig::new(robot, &Default::default()).unwrap());
//! let mut controller = Controller::new(rig.clone(), 2_000_000, Default::default()).unwrap();
//! let mut director = Director::new(rig);
//!
//! let nod = director.instruct(Order::Play(Play { sequence: "nod".into(), ..Play::default() }));
//! assert!(controller.step(0, &mut [Input::Sequence(nod.unwrap())]).status.performing);
//! ```

mod action;
mod animation;
mod build;
mod cues;
mod director;
mod draft;
mod easing;
mod fades;
mod gestures;
mod index;
mod layer;
mod order;
mod player;
mod players;
mod script;
mod sequencer;
mod sound;
mod span;
mod stock;
mod takes;
#[cfg(test)]
mod tests;
mod track;
mod travel;

pub use super::clip::Mode;
use crate::error::Error;
pub use action::{Action, Deed, Pointer};
pub use cues::Cues;
pub use director::Director;
pub use easing::Easing;
pub use order::*;
pub use script::{ClipEntry, ElementEntry, Loops, Named, Script, SequenceEntry, Target};
pub use sound::{Sound, Sounding, Sounds};

pub(crate) use action::{Act, Due};
pub(crate) use sequencer::{Bearings, Footwork, Sequencer};
#[doc(hidden)]
pub use span::seconds;

/// The name of a sequence, a player, a group or a cue. It is stored in place, so that the control
/// thread can copy it.
pub type Name = arrayvec::ArrayString<60>;

#[doc(hidden)]
pub fn checked_name(text: &str) -> Result<Name, Error> {
    if text.is_empty() {
        return Err("a name is empty".into());
    }
    let most = Name::new().capacity();
    Name::from(text)
        .map_err(|_| format!("`{text}` is too long; a name has at most {most} bytes").into())
}
