package standin

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"
)

const stateName = "terraform.tfstate"

type stateFile struct {
	Resources []storedResource `json:"resources"`
}

type storedResource struct {
	Type      string            `json:"type"`
	Name      string            `json:"name"`
	Instances [1]storedInstance `json:"instances"`
}

type storedInstance struct {
	Status        string          `json:"status,omitempty"`
	SchemaVersion int64           `json:"schema_version"`
	Attributes    json.RawMessage `json:"attributes"`
	Private       []byte          `json:"private,omitempty"`
}

const tainted = "tainted"

// state holds the resources that exist.
type state map[address]storedInstance

func readState(dir string) (state, error) {
	s := state{}
	text, err := os.ReadFile(filepath.Join(dir, stateName))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	var file stateFile
	if err := errors.Join(err, json.Unmarshal(text, &file)); err != nil {
		return nil, err
	}
	for _, r := range file.Resources {
		s[address(r.Type+"."+r.Name)] = r.Instances[0]
	}
	return s, nil
}

func (s state) write(dir string) error {
	var file stateFile
	for _, a := range slices.Sorted(maps.Keys(s)) {
		typeName, name, _ := strings.Cut(string(a), ".")
		file.Resources = append(file.Resources, storedResource{typeName, name, [1]storedInstance{s[a]}})
	}
	return os.WriteFile(filepath.Join(dir, stateName), sure(json.Marshal(file)), 0o600)
}

func (s state) put(a address, i instance) {
	if i.value.IsNull() {
		delete(s, a)
		return
	}
	s[a] = storedInstance{i.status, a.schema().Version, sure(ctyjson.Marshal(i.value, a.valueType())), i.private}
}
