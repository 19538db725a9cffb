// main calls mid, mid calls hot::<u32>, and hot spends its time in the inlined inl::<u32>.
use std::hint::black_box;

#[inline(always)]
fn inl<T: Copy>(value: T, rounds: u64) {
    let mut round = 0;
    while round < rounds {
        black_box(value);
        round += 1;
    }
}

#[inline(never)]
fn hot<T: Copy>(value: T, rounds: u64) {
    inl(value, rounds);
    black_box(1);
}

#[inline(never)]
fn mid(rounds: u64) {
    hot(black_box(7u32), rounds);
    black_box(2);
}

fn main() {
    mid(black_box(100_000_000));
    black_box(3);
}
