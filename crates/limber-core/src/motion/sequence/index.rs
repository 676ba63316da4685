//! Finds the elements that a time touches, so that a tick does not visit the others. Times are nanoseconds.

/// A binary tree over a list, in an array whose root is 1. Each node has the earliest begin and the latest end
/// beneath it.
#[derive(Debug, Clone, Default)]
pub struct Index(Vec<[i64; 2]>);

impl Index {
    pub fn new(spans: impl ExactSizeIterator<Item = [i64; 2]>) -> Self {
        Self(tree(spans, [i64::MAX, i64::MIN], |a, b| [a[0].min(b[0]), a[1].max(b[1])]))
    }

    /// The places of those that reach into the times from `from` to `to`, in order.
    pub fn between(&self, from: i64, to: i64) -> impl Iterator<Item = usize> {
        let (leaves, mut next) = (self.0.len() / 2, usize::from(!self.0.is_empty()));
        std::iter::from_fn(move || {
            while next > 0 {
                let (node, [begin, end]) = (next, self.0[next]);
                let is_touched = begin <= to && end >= from && begin <= end;
                if is_touched && node < leaves {
                    next = 2 * node;
                    continue;
                }
                next >>= node.trailing_ones();
                next += usize::from(next > 0);
                if is_touched {
                    return Some(node - leaves);
                }
            }
            None
        })
    }

    /// Of the node at that place in a [`tree`] over the same list.
    pub fn bounds(&self, node: usize) -> [i64; 2] {
        self.0.get(node).copied().unwrap_or([i64::MAX, i64::MIN])
    }
}

/// The second half is `leaves`, filled up with `blank`. Each node before is the `join` of its two children.
pub fn tree<T: Copy>(
    leaves: impl ExactSizeIterator<Item = T>,
    blank: T,
    join: impl Fn(T, T) -> T,
) -> Vec<T> {
    let width = if leaves.len() == 0 { 0 } else { leaves.len().next_power_of_two() };
    let mut nodes = vec![blank; 2 * width];
    nodes[width..].iter_mut().zip(leaves).for_each(|(node, leaf)| *node = leaf);
    (1..width).rev().for_each(|node| nodes[node] = join(nodes[2 * node], nodes[2 * node + 1]));
    nodes
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_finds_what_a_search_of_all_does(
            spans in prop::collection::vec((0..99_i64, 0..30_i64), 0..40),
            from in -9..140_i64,
            length in 0..9_i64,
        ) {
            let index = Index::new(spans.iter().map(|&(begin, length)| [begin, begin + length]));
            let touches = |&at: &usize| spans[at].0 <= from + length && spans[at].0 + spans[at].1 >= from;
            prop_assert!(index.between(from, from + length).eq((0..spans.len()).filter(touches)));
        }
    }
}
