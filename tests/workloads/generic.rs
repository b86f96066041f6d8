// A generic function in a module.
mod engine {
    #[inline(never)]
    pub fn turn<T: Into<u64>>(count: T) -> u64 {
        (0..count.into()).fold(1, |value: u64, step| value.wrapping_mul(value).wrapping_add(step))
    }
}

fn main() {
    println!("{}", engine::turn(150_000_000u32 + std::env::args().count() as u32));
}
