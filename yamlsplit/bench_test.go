package yamlsplit

import (
	"os"
	"path/filepath"
	"testing"
)

func vendorBundles(tb testing.TB) map[string]string {
	folder := os.Getenv("KUBEYAML_BUNDLES")
	if folder == "" || testing.Short() {
		tb.Skip("needs KUBEYAML_BUNDLES, and is not short")
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if err != nil || len(files) == 0 {
		tb.Fatalf("no bundles in %s (%v)", folder, err)
	}
	bundles := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		bundles[filepath.Base(file)] = string(text)
	}
	return bundles
}

func BenchmarkSplit(b *testing.B) {
	for name, text := range vendorBundles(b) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := Split(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
