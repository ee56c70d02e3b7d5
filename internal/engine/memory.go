package engine

import (
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/checked"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// memory links calls about one bundle that Terraform makes to the same process
// and presents as unrelated. Bundles are told apart by name.
type memory struct {
	mu sync.Mutex
	// unfinished holds what Read saw of failed creates. Terraform plans their retry as if they had never been.
	unfinished []State
	// handovers holds what the delete of such a retry left for the create that follows it.
	handovers map[string]State
	// created holds the id of each bundle that has been created. Under
	// create_before_destroy, the destroy of its predecessor is still to come.
	created map[string]string
	// shown holds digests of the warnings that a plan has given, which its apply need not repeat.
	shown map[string]bool
}

func (m *memory) lock() (unlock func()) {
	m.mu.Lock()
	if m.shown == nil {
		m.handovers, m.created, m.shown = map[string]State{}, map[string]string{}, map[string]bool{}
	}
	return m.mu.Unlock
}

func (m *memory) noteFailedCreate(state State) {
	defer m.lock()()
	m.unfinished = append(m.unfinished, state)
}

func (m *memory) failedCreate(matches func(State) bool) (State, bool) {
	defer m.lock()()
	for _, state := range m.unfinished {
		if matches(state) {
			return state, true
		}
	}
	return State{}, false
}

func (m *memory) isFailedCreate(id string) bool {
	_, found := m.failedCreate(func(s State) bool { return s.ID == id })
	return found
}

func (m *memory) handOver(name string, state State) {
	defer m.lock()()
	m.handovers[name] = state
}

func (m *memory) hasHandover(name string) bool {
	defer m.lock()()
	_, found := m.handovers[name]
	return found
}

func (m *memory) takeHandover(name string) (State, bool) {
	defer m.lock()()
	state, found := m.handovers[name]
	delete(m.handovers, name)
	return state, found
}

func (m *memory) noteCreated(name, id string) {
	defer m.lock()()
	m.created[name] = id
}

func (m *memory) hasSuccessor(name, id string) bool {
	defer m.lock()()
	return m.created[name] != "" && m.created[name] != id
}

func (m *memory) noteShown(digests []string) {
	defer m.lock()()
	for _, digest := range digests {
		m.shown[digest] = true
	}
}

func (m *memory) wasShown(name string, warning *report.Problem) bool {
	defer m.lock()()
	return m.shown[digestOf(name, warning)]
}

func digestOf(name string, warning *report.Problem) string {
	return checked.Digest(name + "\n" + warning.Error())
}
