module github.com/guardgen/guardgen/internal/integration/manual

go 1.26.0

require (
	github.com/creack/pty v1.1.24
	github.com/guardgen/guardgen v0.0.0
	golang.org/x/mod v0.43.0
)

replace github.com/guardgen/guardgen => ../../..
