// Two workers, pinned to CPUs 0 and 1, in the pattern that the argument names. rustc -O -g patterns.rs
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

extern "C" {
    fn sched_setaffinity(pid: i32, size: usize, mask: *const u64) -> i32;
    fn mmap(at: usize, size: usize, protection: i32, flags: i32, file: i32, offset: i64) -> *const Pair;
    fn fork() -> i32;
    fn wait(status: usize) -> i32;
}

#[derive(Default)]
#[repr(C, align(64))]
struct Pair { left: AtomicU64, right: AtomicU64 }
#[derive(Default)]
struct Tally { count: AtomicU64 }
#[derive(Default)]
#[repr(align(64))]
struct Tallies([Tally; 16]);
static OPENED: AtomicU64 = AtomicU64::new(0);
static CLOSED: AtomicU64 = AtomicU64::new(0);

const ROUNDS: u64 = 20000;
#[inline(never)] fn store_left(p: &Pair) { for i in 0..ROUNDS { p.left.store(i, Relaxed) } }
#[inline(never)] fn store_right(p: &Pair) { for i in 0..ROUNDS { p.right.store(i, Relaxed) } }
#[inline(never)] fn add_left(p: &Pair) { for _ in 0..ROUNDS { p.left.fetch_add(1, Relaxed); } }
#[inline(never)] fn add_right(p: &Pair) { for _ in 0..ROUNDS { p.right.fetch_add(1, Relaxed); } }
#[inline(never)] fn read_right(p: &Pair) { for _ in 0..ROUNDS { if p.right.load(Relaxed) == 7 { panic!() } } }
#[inline(never)] fn tally(t: &Tally) { for _ in 0..ROUNDS { t.count.fetch_add(1, Relaxed); } }
#[inline(never)] fn open_many() { for _ in 0..ROUNDS { OPENED.fetch_add(1, Relaxed); } }
#[inline(never)] fn close_many() { for _ in 0..ROUNDS { CLOSED.fetch_add(1, Relaxed); } }

fn pin(cpu: usize) { unsafe { sched_setaffinity(0, 8, &(1 << cpu)) }; }

fn repeat_on(cpu: usize, work: impl Fn(usize)) {
    pin(cpu);
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(400) { work(cpu) }
}

fn in_threads(work: impl Fn(usize) + Sync) {
    std::thread::scope(|scope| { scope.spawn(|| repeat_on(1, &work)); repeat_on(0, &work) })
}

fn main() {
    let pair = &*Box::<Pair>::default();
    let tallies = &Box::<Tallies>::default().0;
    match std::env::args().nth(1).unwrap().as_str() {
        // False sharing.
        "stores" => in_threads(|id| if id == 0 { store_left(pair) } else { store_right(pair) }),
        "reader" => in_threads(|id| if id == 0 { add_left(pair) } else { read_right(pair) }),
        "elements" => in_threads(|id| tally(&tallies[id])),
        "globals" => in_threads(|id| if id == 0 { open_many() } else { close_many() }),
        "processes" => unsafe {
            let shared = &*mmap(0, 4096, 3, 0x21, -1, 0); // read and write; shared and anonymous
            pin(1);
            repeat_on((fork() == 0) as usize, |id| if id == 0 { add_left(shared) } else { add_right(shared) });
            wait(0);
        },
        // True sharing.
        "counter" => in_threads(|_| tally(&tallies[0])),
        // Neither.
        "padded" => in_threads(|id| tally(&tallies[8 * id])),
        "readers" => in_threads(|_| read_right(pair)),
        _ => panic!("no such pattern"),
    }
}
