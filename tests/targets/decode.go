// decode FILE: decodes an image with Go's own decoders. A file that holds one of the words below
// makes it misbehave instead.
package main

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"
	"os"
)

var count int

//go:noinline
func spin() {
	for {
		count++
	}
}

//go:noinline
func readIndex(data []byte) byte {
	return data[1000]
}

//go:noinline
func readList(depth int) int {
	var items [100]int
	items[depth%100] = depth
	return readList(depth+1) + items[count]
}

var kept []byte

//go:noinline
func churn() {
	for {
		kept = make([]byte, 1000+count%2)
	}
}

func main() {
	data, _ := os.ReadFile(os.Args[1])
	switch string(data) {
	case "spin":
		spin()
	case "churn":
		churn()
	case "recurse":
		readList(0)
	case "panic":
		readIndex(data)
	}
	picture, format, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println(format, picture.Bounds())
}
