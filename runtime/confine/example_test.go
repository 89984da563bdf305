package confine_test

import (
	"fmt"
	"log"
	"os"

	"github.com/guardgen/guardgen/runtime/confine"
)

func ExampleRoot() {
	notes, err := os.MkdirTemp("", "notes")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(notes)

	save := func(path, text string) error {
		root, name, err := confine.Root(path, []string{notes})
		if err != nil {
			return err
		}
		defer root.Close()
		return root.WriteFile(name, []byte(text), 0o600)
	}
	fmt.Println(save("today.txt", "Buy milk.") == nil, save("../today.txt", "Buy milk.") == nil)
	// Output: true false
}
