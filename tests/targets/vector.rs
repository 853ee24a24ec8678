//! vector SIZE: reserves a vector of SIZE bytes in a second thread.

fn main() {
    let size: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let worker = std::thread::spawn(move || Vec::<u8>::with_capacity(size));
    let vector = worker.join().unwrap();
    println!("{}", vector.capacity());
}
