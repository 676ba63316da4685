//! A list that takes or leaves each item without a branch.
//!
//! Whether a capsule is near cannot be predicted, and is known only after a division and a square root. A branch on
//! it would keep the processor from measuring the next capsule meanwhile.

#[derive(Debug, Default)]
pub struct Sieve<T> {
    /// Only the first `len` mean anything.
    pub items: Vec<T>,
    pub len: usize,
}

impl<T: Copy + Default> Sieve<T> {
    /// For so many offers between two clearings.
    pub fn new(room: usize) -> Self {
        Self { items: vec![T::default(); room], len: 0 }
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Each item comes with whether it is kept.
    #[inline]
    pub fn offer(&mut self, offers: impl Iterator<Item = (T, bool)>) {
        let items = &mut self.items[..];
        self.len = offers.fold(self.len, |len, (item, is_kept)| {
            items[len] = item;
            len + usize::from(is_kept)
        });
    }

    #[inline]
    pub fn retain(&mut self, mut keeps: impl FnMut(T) -> bool) {
        let items = &mut self.items[..self.len];
        self.len = (0..items.len()).fold(0, |len, place| {
            items[len] = items[place];
            len + usize::from(keeps(items[len]))
        });
    }

    pub fn kept(&self) -> &[T] {
        &self.items[..self.len]
    }
}
