// A function that is generic over an array.
#[inline(never)]
fn spin<T: AsRef<[u8]>>(bytes: T) -> u64 {
    (0..30_000_000u64).fold(0, |sum, i| std::hint::black_box(sum ^ i ^ bytes.as_ref()[0] as u64))
}

fn main() {
    std::hint::black_box(spin([1u8; 4]));
}
