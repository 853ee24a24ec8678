// kinds KIND FILE: handles the file's words in one way. verdicts.py says which ways grow.
use std::collections::{BTreeSet, HashSet};

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let text = std::fs::read_to_string(&arguments[2]).unwrap();
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let result = match arguments[1].as_str() {
        "contains" => (0..words.len()).filter(|&i| words[..i].contains(&words[i])).count(),
        "nth" => (0..words.len()).filter(|&i| text.chars().nth(i) == Some('w')).count(),
        "remove" => (0..words.len()).map(|_| words.remove(0).len()).sum(),
        "HashSet" => words.iter().collect::<HashSet<_>>().len(),
        "BTreeSet" => words.iter().fold(BTreeSet::new(), |mut set, word| {
            set.insert(word);
            set
        }).len(),
        _ => {
            words.sort();
            words.len()
        }
    };
    println!("{}", result);
}
