// Iterator adapters, which inline many levels deep.
struct Totals {
    values: Vec<u64>,
}

impl Totals {
    #[inline(never)]
    fn odd_squares(&self) -> u64 {
        self.values.iter().filter(|v| *v % 2 == 1).map(|v| v * v).sum()
    }
}

fn main() {
    let values = (0..std::env::args().count() as u64 * 100).collect();
    println!("{}", Totals { values }.odd_squares());
}
