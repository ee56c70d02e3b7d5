//go:build race

package yamlsplit

// The race detector makes parsing about ten times as slow.
func init() { quickly *= 10 }
