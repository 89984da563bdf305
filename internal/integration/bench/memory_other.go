//go:build !unix

package main

import (
	"math"
	"os"
)

func peakMemory(*os.ProcessState) float64 { return math.NaN() }
