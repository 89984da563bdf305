# The examples and the integration tests are modules of their own, so that this one names no framework.
EXAMPLES := $(patsubst %/go.mod,%,$(wildcard examples/*/go.mod))
INTEGRATION := $(patsubst %/go.mod,%,$(wildcard internal/integration/*/go.mod))
MODULES := . $(EXAMPLES) $(INTEGRATION)
NODE := internal/integration/node/node_modules/.package-lock.json
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
DIST := dist
FUZZTIME := 5m
LINT := bin/golangci-lint-v2.15.0

# each runs a command in every module, and stops at the first failure.
each = @for module in $(MODULES); do echo "== $$module: $(1)"; (cd $$module && $(1)) || exit 1; done

# tests runs every module's tests, with further flags. It takes two modules at a time, as some mostly wait.
tests = printf '%s\n' $(MODULES) | xargs -P 2 -I @ go test -C @ -count=1 -timeout 40m $(1) ./...

.PHONY: demo console test integration released lint generate check bench fuzz dist api tidy

demo:
	cd examples/bank && go generate . && go tool guardgen test --strict && go run ./cmd/demo

console:
	cd internal/integration/operations && go run ./cmd/desk --console 127.0.0.1:0 --approval-timeout 30m --open

test: MODULES := . $(EXAMPLES)
test: $(NODE)
	$(call each,go test -count=1 -timeout 40m ./...)
	go test -count=1 -race ./runtime/...

integration: MODULES := $(INTEGRATION)
integration: $(NODE) bin/gitleaks
	$(call tests)
	$(MAKE) released
	cd internal/integration/mcp && go test -count=1 -race -skip 'RealServers|OldVersions' ./...

# released runs the release's examples, with the code that it generated, on today's runtime.
RELEASE := 86c7fa2
released: MODULES := $(addprefix .released/examples/,agents bank fantasy gateway genkit injection mcp notes)
released: $(NODE)
	rm -rf .released && mkdir .released && git archive $(RELEASE) | tar -x -C .released
	rm -r .released/runtime && cp -R runtime source.go .released
	ln -s $(CURDIR)/internal/integration/node/node_modules .released/examples/node/
	$(call tests,-skip 'RealServers|OldVersions')

lint: $(LINT)
	$(call each,$(CURDIR)/$(LINT) run ./...)
	$(call each,go vet ./...)

generate: bin/guardgen
	@git ls-files -co --exclude-standard '*/guardgen_tools.go' | while read -r file; do bin/guardgen generate "$${file%/*}" || exit 1; done

check: bin/guardgen
	@for module in $(EXAMPLES); do echo "== $$module: guardgen check"; (cd $$module && $(CURDIR)/bin/guardgen check ./...) || exit 1; done
	bin/guardgen test --strict examples/bank
	bin/guardgen test --strict examples/coder

bench:
	cd internal/integration/bench && go run . $(BENCHFLAGS)

fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do echo "== $$name"; \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 0 "./$${file%/*}" || exit 1; done

dist:
	@for platform in $(PLATFORMS); do echo "== $(DIST)/$$platform"; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} CGO_ENABLED=0 go build -o $(DIST)/$$platform/ ./cmd/guardgen ./runtime/... || exit 1; done

api:
	go test -run TestAPI . -record

tidy: MODULES += $(patsubst %/go.mod,%,$(wildcard internal/integration/*/testdata/*/go.mod))
tidy:
	$(call each,go mod tidy)

.PHONY: bin/guardgen
bin/guardgen:
	go build -o $@ ./cmd/guardgen

$(NODE): internal/integration/node/package-lock.json
	@if command -v npm >/dev/null; then cd internal/integration/node && npm ci --no-audit --no-fund; else echo "npm is missing, so the tests that need Node.js will skip"; fi

bin/gitleaks:
	GOBIN=$(CURDIR)/bin go install github.com/zricethezav/gitleaks/v8@v8.30.1

$(LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT:bin/golangci-lint-%=%)
	mv bin/golangci-lint $@
