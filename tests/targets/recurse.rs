// Recurses without end, in a thread. Rust's runtime handles SIGSEGV itself.
fn descend(level: u64) -> u64 {
    if level == u64::MAX {
        return 0;
    }
    descend(level + 1) + 1
}

fn main() {
    println!("{:?}", std::thread::spawn(|| descend(0)).join());
}
