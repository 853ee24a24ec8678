// kinds KIND FILE: handles the file's words in one way. verdicts.py says which ways grow.
package main

import (
	"fmt"
	"os"
	"sort"
	"strings"
)

func main() {
	data, _ := os.ReadFile(os.Args[2])
	words := strings.Fields(string(data))
	seen := map[string]bool{}
	var kept [][]byte
	joined := ""
	found := 0
	for i, word := range words {
		switch os.Args[1] {
		case "scan":
			for _, earlier := range words[:i] {
				if earlier == word {
					found++
				}
			}
		case "concatenate":
			joined += word
		case "Index":
			found += strings.Index(string(data), word+" ")
		case "map":
			seen[word] = true
		case "garbage":
			kept = append(kept, []byte(strings.Repeat(word, 8)))
		}
	}
	if os.Args[1] == "sort" {
		sort.Strings(words)
	}
	fmt.Println(found, len(seen), len(kept), len(joined))
}
