// kinds KIND FILE: handles the file's words in one way. verdicts.py says which ways grow.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <list>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    const std::string kind = argv[1];
    std::ifstream file(argv[2]);
    std::vector<std::string> words;
    std::list<std::string> listed;
    std::set<std::string> ordered;
    std::unordered_set<std::string> hashed;
    std::string joined;
    for (std::string word; file >> word;) {
        if (kind == "find" && std::find(listed.begin(), listed.end(), word) == listed.end())
            listed.push_back(word);
        if (kind == "insert")
            words.insert(words.begin(), word);
        if (kind == "prepend")
            joined.insert(0, word);
        if (kind == "set")
            ordered.insert(word);
        if (kind == "unordered_set")
            hashed.insert(word);
        if (kind == "sort")
            words.push_back(word);
    }
    if (kind == "sort")
        std::sort(words.begin(), words.end());
    std::cout << words.size() + listed.size() + ordered.size() + hashed.size() + joined.size();
}
