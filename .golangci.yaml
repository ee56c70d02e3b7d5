version: "2"

run:
  build-tags: [dist]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable: [bodyclose, copyloopvar, errorlint, gocritic, lll, misspell, revive, unconvert, unparam]
  settings:
    gocritic:
      disable-all: true
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          rules: ${base-path}/internal/lint/rules.go
          failOn: all # rules that do not load must not pass in silence
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [portz, apiversin, itmes] # the tests' own typing errors
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-strings
        - name: unused-parameter

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
