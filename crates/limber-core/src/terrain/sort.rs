//! A counting sort, which takes a cloud's cubes and rays several times faster than a comparison sort does.

use multiversion::multiversion;
use std::ops::Range;

/// At most 32 of them.
#[inline(always)]
pub fn bits(word: u64, range: Range<u32>) -> u32 {
    (word >> range.start & ((1 << (range.end - range.start)) - 1)) as u32
}

/// Keeps the order of words in which those bits are the same. Its work grows with the range of their values.
#[multiversion(targets("x86_64+avx2+bmi2"))]
pub fn sort_by_bits(words: &mut Vec<u64>, range: Range<u32>, spare: &mut Vec<u64>) {
    let (mut least, mut most) = (u32::MAX, 0);
    for &word in &*words {
        (least, most) = (least.min(bits(word, range.clone())), most.max(bits(word, range.clone())));
    }
    if least >= most {
        return;
    }
    let (mut places, mut total) = (vec![0_u32; (most - least) as usize + 1], 0);
    let digit = |word: u64| (bits(word, range.clone()) - least) as usize;
    // Four are read at a time, since a load may have to wait for the addresses of the stores before it.
    let (fours, rest) = words.as_chunks();
    for &[a, b, c, d] in fours {
        for at in [digit(a), digit(b), digit(c), digit(d)] {
            places[at] += 1;
        }
    }
    rest.iter().for_each(|&word| places[digit(word)] += 1);
    for place in &mut places {
        total += std::mem::replace(place, total);
    }
    spare.resize(words.len(), 0);
    let sorted = &mut spare[..];
    let mut next = |at: usize| {
        places[at] += 1;
        places[at] as usize - 1
    };
    for &[a, b, c, d] in fours {
        let [i, j, k, l] = [digit(a), digit(b), digit(c), digit(d)];
        let [i, j, k, l] = [next(i), next(j), next(k), next(l)];
        (sorted[i], sorted[j], sorted[k], sorted[l]) = (a, b, c, d);
    }
    rest.iter().for_each(|&word| sorted[next(digit(word))] = word);
    std::mem::swap(words, spare);
}
