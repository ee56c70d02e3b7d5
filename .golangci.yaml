version: "2"

run:
  build-tags: [dist]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable: [bodyclose, copyloopvar, errorlint, misspell, revive, unconvert, unparam]
  settings:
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
