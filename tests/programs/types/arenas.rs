// Vectors, slices, boxes, enums and trait objects, on types in arenas of their own. Usage: arenas ROUNDS
use std::{hint::black_box, mem::size_of};

// Prints what arena.h prints. Nothing that lives here is ever dropped.
fn arena<T>() -> *mut T {
    let length = 1 << 24;
    let start = vec![0u64; length / 8].leak().as_mut_ptr();
    println!("arena {} {} {} {}", start as usize, length, size_of::<T>(), std::any::type_name::<T>());
    start.cast()
}

fn filled<T>(make: impl Fn(usize) -> T) -> Vec<T> {
    let mut all = unsafe { Vec::from_raw_parts(arena::<T>(), 0, 256) };
    all.extend((0..256).map(make));
    all
}

struct Point { x: f64, y: f64 }
struct Body { position: Point, speed: Point, hits: u32 }
struct Link { value: u64, seen: u64, next: Option<Box<Link>> }
struct Account { balance: i64, history: [i32; 8] }
enum Token { Number(i64), Pair { left: u32, right: u32 }, End }
trait Meter { fn read(&mut self) -> u64; }
struct Gas { used: u64, rate: u64 }
struct Water { litres: u32, reads: u64, leak: u64 }
impl Meter for Gas { fn read(&mut self) -> u64 { self.used += self.rate; self.used } }
impl Meter for Water { fn read(&mut self) -> u64 { self.reads += self.leak; self.litres as u64 } }
struct World { bodies: Vec<Body>, accounts: Vec<Account>, tokens: Vec<Token>, head: Option<Box<Link>>, total: u64 }

impl World {
    #[inline(never)]
    fn step(&mut self) {
        for body in self.bodies.iter_mut() {
            body.position.x += body.speed.x;
            if body.position.y > body.speed.y { body.hits += 1 }
        }
    }
    #[inline(never)]
    fn settle(&mut self, round: usize) {
        for i in 0..self.accounts.len() {
            let other = (i * 97 + round) % 256;
            self.accounts[i].balance += self.accounts[other].history[(i + round) % 8] as i64;
        }
    }
    #[inline(never)]
    fn walk(&mut self) {
        let mut at = self.head.as_deref_mut();
        while let Some(link) = at {
            link.seen += link.value;
            self.total += link.seen & 1;
            at = link.next.as_deref_mut();
        }
    }
}

#[inline(never)]
fn evaluate(tokens: &[Token]) -> i64 {
    tokens.iter().map(|token| match token {
        Token::Number(number) => *number,
        Token::Pair { left, right } => (left * right) as i64,
        Token::End => 1,
    }).sum()
}

#[inline(never)]
fn weigh(bodies: &[Body], accounts: &[Account]) -> f64 {
    bodies.iter().zip(accounts).map(|(body, account)| body.speed.y * account.balance as f64).sum()
}

fn main() {
    let links = arena::<Link>();
    let mut head = None;
    for i in 0..256 {
        unsafe {
            links.add(i).write(Link { value: i as u64, seen: 0, next: head });
            head = Some(Box::from_raw(links.add(i)));
        }
    }
    let point = |i: usize| Point { x: i as f64, y: (i * 37 % 11) as f64 };
    let world = arena::<World>();
    let world = unsafe {
        world.write(World {
            bodies: filled(|i| Body { position: point(i), speed: point(i + 3), hits: 0 }),
            accounts: filled(|i| Account { balance: 0, history: [i as i32; 8] }),
            tokens: filled(|i| match i * 7 % 5 { 0 => Token::End, 1 | 2 => Token::Number(3), _ => Token::Pair { left: 2, right: 5 } }),
            head,
            total: 0,
        });
        &mut *world
    };
    let gas = filled(|_| Gas { used: 0, rate: 2 }).leak().iter_mut().map(|meter| meter as &mut dyn Meter);
    let water = filled(|_| Water { litres: 1, reads: 0, leak: 1 }).leak().iter_mut().map(|meter| meter as &mut dyn Meter);
    let mut meters: Vec<_> = gas.chain(water).collect();
    for round in 0..std::env::args().nth(1).map_or(1, |text| text.parse().unwrap()) {
        let world = black_box(&mut *world);
        world.step();
        world.settle(round);
        world.walk();
        black_box((evaluate(&world.tokens), weigh(&world.bodies, &world.accounts)));
        for meter in meters.iter_mut() { black_box(meter.read()); }
    }
}
