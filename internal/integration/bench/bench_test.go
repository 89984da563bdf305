package main

import "testing"

func TestContendersAgree(t *testing.T) {
	if err := agree(); err != nil {
		t.Fatal(err)
	}
}
