use super::*;

const SHOW: &str = "sequences: {s: {loops: forever, elements: [
  {name: last, start: 0.9, stop: 1, cue: b}, {start: 0.2, cue: a}, {stop: 0.5, animate: nod}, {stop: 0.4, animate: nod}]}}";

fn elements(stage: &Stage) -> Vec<String> {
    let track = stage.director.tracks().find(|track| track.name.as_str() == "s").unwrap();
    track.elements.iter().map(|element| element.name.clone()).collect()
}

#[test]
fn elements_are_named_and_kept_sorted_by_start_then_stop() {
    let mut stage = Stage::new(SHOW);
    assert_eq!(elements(&stage), ["nod_2", "nod", "a", "last"]);
    stage.edit("s", "{name: last, start: 0.1, cue: b}").unwrap();
    stage.edit("s", "{start: 0.15, cue: a}").unwrap();
    stage.order("remove: {sequence: s, element: nod}").unwrap();
    assert_eq!(elements(&stage), ["nod_2", "last", "a_2", "a"]);
}

#[test]
fn a_player_keeps_its_loop_and_place_through_a_change_and_fires_no_cue_twice() {
    let mut stage = Stage::new(SHOW);
    stage.order("play: {sequence: s}").unwrap();
    stage.wait(2.502);
    stage.edit("s", "{name: last, start: 1.9, stop: 2, cue: c}").unwrap();
    stage.edit("s", "{start: 0.1, cue: early}").unwrap();
    let player = stage.players()[0];
    assert_eq!((player.loops_done, player.time), (2, nanos(4.5)));
    stage.wait(1.8);
    assert_eq!(stage.cue_names(), ["a", "b", "a", "b", "a", "c", "early", "a"]);
}

#[test]
fn a_refused_load_changes_nothing_even_where_part_of_it_was_sound() {
    let mut stage = Stage::new(SHOW);
    stage.order("play: {sequence: s}").unwrap();
    let sound = "sequences: {s: {elements: [{cue: new}]}, t: {elements: [{cue: new}]}}\n";
    let text = format!("{sound}clips: {{nod: {{keys: [{{time: 1, joints: {{nek_yaw: 1}}}}]}}}}");
    assert!(stage.load(&text).unwrap_err().message.contains("no moving joint `nek_yaw`"));
    stage.wait(3.0);
    assert_eq!(stage.cue_names(), ["a", "b"].repeat(3));
    assert!(stage.refusal("play: {sequence: t}").contains("there is no sequence or clip `t`"));
}

#[test]
fn a_clip_in_use_stays_and_a_removed_sequence_takes_its_players_with_it() {
    let mut stage = Stage::new(SHOW);
    stage.order("play: {sequence: s}").unwrap();
    stage.order("play: {sequence: wave}").unwrap();
    assert!(stage.refusal("remove: {sequence: nod}").contains("`s` plays `nod`"));
    stage.order("remove: {sequence: s}").unwrap();
    stage.order("remove: {sequence: nod}").unwrap();
    let left: Vec<_> = stage.players().iter().map(|player| player.sequence.to_string()).collect();
    assert_eq!(left, ["wave"]);
}

#[test]
fn an_element_that_makes_no_sense_is_refused_with_the_reason() {
    let mut stage = Stage::new(SHOW);
    let cases = [
        ("{start: 1}", "this does nothing"),
        ("{animate: nodd}", "the nearest is `nod`"),
        ("{animate: nod, joints: [neck_yaw]}", "the nearest is `neck_pitch`"),
        ("{animate: wave, weight: 2}", "`weight` is 2"),
        ("{start: 2, stop: 1, cue: a}", "`stop` is 1"),
        ("{start: .nan, cue: a}", "`start` is NaN"),
        ("{cue: a, loops: forever}", "under 1 ms"),
        ("{cue: a, target: look}", "`target` does not go with `cue`"),
        ("{translate: [1, 0, 0]}", "give a `stop`"),
        ("{rotate: [1, 0], stop: 1}", "three numbers"),
        ("{rotate: [1, 0, 0], stop: 1, easing: {bezier: [2, 0, 1, 1]}}", "each x from 0 to 1"),
    ];
    for (element, expected) in cases {
        let element = crate::error::Located(0, serde_saphyr::from_str(element).unwrap());
        let edit = Order::Edit(Box::new(Edit { sequence: "s".into(), element }));
        let refusal = stage.director.instruct(edit).unwrap_err().message;
        assert!(refusal.contains(expected), "{refusal}");
    }
    assert_eq!(elements(&stage).len(), 4);
}

#[test]
fn a_sequence_that_is_edited_as_it_plays_has_the_fades_of_one_that_is_loaded_whole() {
    use rand::{RngExt, SeedableRng};
    let clips = "load: {clips: {
        left: {keys: [{time: 0, joints: {neck_yaw: 0.9}}, {time: 1, joints: {neck_yaw: 0.2}}]},
        both: {keys: [{time: 0, joints: {neck_yaw: -0.7, neck_pitch: 0.3}}]}}}";
    let fades = |stage: &Stage| {
        let track = stage.director.tracks().find(|track| track.name.as_str() == "s").unwrap();
        let each =
            Vec::from_iter(track.animations.iter().map(|it| (it.lead, it.tail, it.seamless)));
        (each, track.lead, track.tail)
    };
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    for _ in 0..50 {
        let mut stages = [(); 2].map(|()| Stage::new(SHOW));
        stages[0].order("play: {sequence: s}").unwrap();
        stages.iter_mut().for_each(|stage| _ = stage.order(clips).unwrap());
        for edit in 0..20 {
            let clip = ["left", "both", "nod"][random.random_range(0..3)];
            let (start, weight) = (random.random_range(0..=edit), random.random_range(1..3));
            let (name, stop) = (random.random_range(0..12), start + random.random_range(1..6));
            let [start, stop, weight] = [start, stop, weight].map(|it| f64::from(it) / 2.0);
            let element =
                format!("animate: {clip}, start: {start}, stop: {stop}, weight: {weight}");
            let order = format!("edit: {{sequence: s, element: {{name: e{name}, {element}}}}}");
            stages.iter_mut().for_each(|stage| _ = stage.order(&order).unwrap());
            assert_eq!(fades(&stages[0]), fades(&stages[1]));
        }
    }
}
