// Nearly all of the time is cache misses on Record::route.successor.
#[derive(Clone, Default)]
struct Route { successor: usize }
#[derive(Clone, Default)]
#[repr(C)]
struct Record { unused: [u64; 5], route: Route, more: [u64; 9] }
struct Table { records: Vec<Record> }

#[inline(never)]
fn walk(table: &Table, steps: usize) -> usize {
    (0..steps).fold(0, |at, _| table.records[at].route.successor)
}

fn main() {
    let count = 1 << 20;
    let mut table = Table { records: vec![Record::default(); count] };
    for (index, record) in table.records.iter_mut().enumerate() {
        record.route.successor = (index * 1664525 + 1013904223) % count;
    }
    println!("{}", walk(std::hint::black_box(&table), 1500000));
}
