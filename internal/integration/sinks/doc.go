// Package sinks tests guardgen's analyzer against the real agent frameworks.
//
// The tests write small programs into temporary modules and run the guardgen
// command on them. Those modules copy this one's requirements, or those of
// the modules under testdata, whose versions cannot share a module
// with these.
package sinks
