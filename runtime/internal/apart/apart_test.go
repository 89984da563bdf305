package apart

import (
	"reflect"
	"testing"
)

func TestValuesShareNoLine(t *testing.T) {
	owners := map[uintptr]int{}
	for i := range 1000 {
		list := Slice[int64](1)
		if len(list) != 1 || cap(list) != 1 {
			t.Fatalf("got length %d and capacity %d", len(list), cap(list))
		}
		for _, value := range []*int64{New[int64](), &list[0]} {
			t.Cleanup(func() { *value = 0 }) // keeps its memory from being used again
			at := reflect.ValueOf(value).Pointer() / line
			if other, taken := owners[at]; taken {
				t.Fatalf("values of rounds %d and %d share a cache line", other, i)
			}
			owners[at] = i
		}
	}
}
