// Loops in which the DWARF describes a pointer only for part of the way.
use std::hint::black_box;

pub struct Node { _pad: [u64; 10], value: u64, next: Option<Box<Node>> }

#[inline(never)]
fn sum_list(mut link: &Option<Box<Node>>) -> u64 {
    let mut sum = 0;
    while let Some(node) = link {
        sum += node.value;
        link = &node.next;
    }
    sum
}

#[inline(never)]
fn sum_scattered(nodes: &Vec<Node>) -> u64 {
    const COUNT: usize = 1 << 17;
    let mut sum = 0;
    for index in 0..COUNT {
        sum += nodes[index * 40503 % COUNT].value;
    }
    sum
}

fn main() {
    black_box(sum_list(black_box(&None)) + sum_scattered(black_box(&Vec::new())));
}
