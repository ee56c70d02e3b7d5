package spelling

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"env", "ENV", "data", "replica", "replicas", "containers", "initContainers"}
	for name, want := range map[string]string{
		"ENV":        "ENV",
		"Env":        "env",
		"evn":        "env",
		"en":         "env",
		"e":          "",
		"adat":       "",
		"daat":       "data",
		"date":       "data",
		"replcas":    "replicas",
		"replicass":  "replicas",
		"container":  "containers",
		"contanires": "containers",
		"CONTAINERS": "containers",
		"contents":   "",
		"":           "",
	} {
		if got, found := Nearest(name, candidates); got != want || found != (want != "") {
			t.Errorf("%q: got %q, %t; want %q", name, got, found, want)
		}
	}
}
