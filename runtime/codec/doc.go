// Package codec reads, checks and writes JSON for generated code. Programs
// have no need to call it.
//
// For each type the generator writes three functions from these parts:
//
//	func(r *codec.Reader, v *T)  // reads the shape: types, and which keys are there
//	func(v *T) error             // fills in defaults and checks the constraints
//	func(w *codec.Writer, v *T)  // writes canonical JSON
//
// Reading is exact about meaning and forgiving about spelling: "5" and 5.0
// are the integer 5, while a repeated key, a key in the wrong case and text
// that is not UTF-8 are refused. Errors name the place and the fix, and never
// repeat a value.
package codec
