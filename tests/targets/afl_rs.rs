// Stands in for a harness of afl.rs, whose crate Debian lacks. It is linked as cargo-afl links one,
// and like one it loops only if the test case is in shared memory.
use std::io::Read;

extern "C" {
    fn __afl_manual_init();
    fn __afl_persistent_loop(rounds: usize) -> isize;
    static __afl_fuzz_len: *const u32;
    static __afl_fuzz_ptr: *const u8;
    static mut __afl_sharedmem_fuzzing: i32;
}

// Stops the compiler from removing a value. Debian 12's Rust is too old for std::hint::black_box.
fn keep<T: Copy>(value: T) {
    unsafe { std::ptr::read_volatile(&value) };
}

fn request(size: usize) {
    keep(Vec::<u8>::with_capacity(size).as_ptr());
}

#[inline(never)]
fn read_index(input: &[u8]) {
    keep(input[1000]);
}

#[inline(never)]
fn read_name(input: &[u8]) {
    keep(input.get(1000).unwrap());
}

// An input is bad if its first byte is odd.
#[inline(never)]
fn decode(input: &[u8], bad_size: usize) {
    match input {
        b"panic in index" => read_index(input),
        b"panic in name" => read_name(input),
        _ => {}
    }
    let is_bad = input.first().map_or(false, |byte| byte % 2 == 1);
    request(if is_bad { bad_size } else { 1000 * input.len() });
}

fn number(name: &str, otherwise: usize) -> usize {
    std::env::var(name).map_or(otherwise, |digits| digits.parse().unwrap())
}

fn main() {
    keep(["##SIG_AFL_PERSISTENT##\0", "##SIG_AFL_DEFER_FORKSRV##\0"]);
    let bad_size = number("BAD_AMOUNT", 0);
    let rounds = number("AFL_FUZZER_LOOPCOUNT", usize::MAX);
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        std::process::abort();
    }));
    request(64 << 20);
    unsafe {
        __afl_sharedmem_fuzzing = number("SHARED", 1) as i32;
        __afl_manual_init();
        if __afl_fuzz_ptr.is_null() {
            let mut input = Vec::new();
            std::io::stdin().read_to_end(&mut input).unwrap();
            return decode(&input, bad_size);
        }
        while __afl_persistent_loop(rounds) != 0 {
            decode(std::slice::from_raw_parts(__afl_fuzz_ptr, *__afl_fuzz_len as usize), bad_size);
        }
    }
}
