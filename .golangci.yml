version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        runtime:
          list-mode: strict
          files: ["**/runtime/**", "!**/runtime/shell/*"]
          allow: [$gostd, github.com/guardgen/guardgen/runtime]
        shell:
          list-mode: strict
          files: ["**/runtime/shell/*"]
          allow: [$gostd, github.com/guardgen/guardgen/runtime/decl, mvdan.cc/sh/v3]
        model:
          list-mode: strict
          files: ["**/generator/internal/model/*", "**/generator/internal/diag/*", "**/generator/internal/yamldoc/*", "!$test"]
          allow:
            - $gostd
            - github.com/guardgen/guardgen/generator/internal/diag
            - github.com/guardgen/guardgen/generator/internal/textfile
            - github.com/guardgen/guardgen/runtime
            - golang.org/x/term
            - gopkg.in/yaml.v3
        reading:
          files: ["**/generator/internal/{manifest,schema,goscan,resolve}/*", "!$test"]
          deny:
            - {pkg: github.com/guardgen/guardgen/generator/internal/celgo, desc: stages flow one way}
            - {pkg: github.com/guardgen/guardgen/generator/internal/codecgen, desc: stages flow one way}
            - {pkg: github.com/guardgen/guardgen/generator/internal/policy, desc: stages flow one way}
            - {pkg: github.com/guardgen/guardgen/generator/internal/emit, desc: stages flow one way}
        writing:
          files: ["**/generator/internal/{celgo,codecgen,policy,emit}/*", "!$test"]
          deny:
            - {pkg: github.com/guardgen/guardgen/generator/internal/manifest, desc: later stages read only the model}
            - {pkg: github.com/guardgen/guardgen/generator/internal/resolve, desc: later stages read only the model}
        analyzer:
          list-mode: strict
          files: ["**/generator/internal/{sinks,valueflow,survey}/*", "!$test"]
          allow:
            - $gostd
            - github.com/guardgen/guardgen/generator/internal/diag
            - github.com/guardgen/guardgen/generator/internal/sinks
            - github.com/guardgen/guardgen/generator/internal/toolargs
            - github.com/guardgen/guardgen/generator/internal/proof
            - github.com/guardgen/guardgen/generator/internal/valueflow
            - github.com/guardgen/guardgen/runtime/spell
            - golang.org/x/tools
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # Package bind is what stands in for guard's deprecated names, and guard's tests keep those working.
      - {path: 'runtime/(bind/|guard/.*_test\.go)', linters: [staticcheck], text: SA1019}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
