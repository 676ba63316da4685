use crate::pipeline::Topic;
use limber_io::script::controls::{CONTROLS, Value};

fn assert_has(page: &str, rows: impl Iterator<Item = String>) {
    let text = std::fs::read_to_string(format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR")));
    let rows = rows.collect::<Vec<_>>().join("\n");
    assert!(text.unwrap().contains(&rows), "docs/{page} should have these rows:\n{rows}");
}

#[test]
fn the_manual_has_the_example_that_is_run() {
    let example = include_str!("../../../crates/limber-core/examples/head.rs");
    assert_has("library.md", example.lines().map(String::from));
}

#[test]
fn the_manual_has_the_tables_of_inputs() {
    let topic = |topic: &Topic| {
        let name = format!("{}{}", if topic.is_absolute() { "/" } else { "" }, topic.name());
        let (types, [keep, about]) =
            (topic.types().join(" or ").replace("/msg", ""), topic.about());
        format!("| `{name}` | {types} | {keep} | {about} |")
    };
    assert_has("node.md", Topic::ALL.iter().map(topic));
    let control = |(name, value, about): &(_, _, _)| match value {
        Value::Request(_) => format!("| `~/{name}` | service | {about} |"),
        Value::Factor(..) => format!("| `{name}` | 1 | {about} |"),
        Value::Switch(..) | Value::Choice(..) => format!("| `{name}` | the rig's | {about} |"),
    };
    assert_has("node.md", CONTROLS.iter().map(control));
}
