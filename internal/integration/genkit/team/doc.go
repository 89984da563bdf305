// Package team tests set, redact and limits.result on existing tools.
package team
