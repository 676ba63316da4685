//! How much a document may hold, counted with its aliases expanded.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Budget, Error, Options};

/// Ten minutes of 50 joints at 50 keys a second, and a little more.
pub const MAX_VALUES: usize = 2_000_000;
const MAX_DEPTH: usize = 64;
const MAX_ALIASES: usize = 100_000;

pub fn impose(options: &mut Options) {
    // A list or a map is an event where it starts and another where it ends.
    let events = 2 * MAX_VALUES + MAX_ALIASES;
    let mut budget = Budget::default();
    (budget.max_nodes, budget.max_depth, budget.max_events) = (MAX_VALUES, MAX_DEPTH, events);
    (budget.max_aliases, budget.max_anchors) = (MAX_ALIASES, MAX_ALIASES);
    budget.max_merge_keys = MAX_ALIASES;
    // One anchor, used for every joint or every key, is how people write.
    budget.enforce_alias_anchor_ratio = false;
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = events;
}

/// What to tell the user, if the error is that of a limit.
pub fn explain(error: &Error) -> Option<String> {
    use BudgetBreach::*;
    let too_many = || {
        format!(
            "with its aliases expanded it is past the limit of {MAX_VALUES} values or 64 MiB; \
             split it into several files"
        )
    };
    if matches!(error.original_error(), Error::AliasReplayLimitExceeded { .. }) {
        return Some(too_many());
    }
    let too_deep = || format!("it is nested past the limit of {MAX_DEPTH} levels; flatten it");
    // The scanner runs ahead, and has a limit of its own with no error of its own.
    if error.without_snippet().to_string().starts_with("recursion limit") {
        return Some(too_deep());
    }
    Some(match error.budget_breach()? {
        Depth { .. } => too_deep(),
        Aliases { .. } | Anchors { .. } | MergeKeys { .. } => {
            format!("it is past the limit of {MAX_ALIASES} anchors or aliases; write some out")
        }
        RecordedAnchorEvents { .. } | RecordedAnchorBytes { .. } => {
            "its anchors hold more than the limit of 1000000 values or 64 MiB; anchor less".into()
        }
        Events { .. } | Nodes { .. } | ScalarBytes { .. } => too_many(),
        _ => return None,
    })
}
