package bundle

import (
	"slices"
	"sync"
)

// resumes links calls about one bundle that Terraform makes to the same process
// and presents as unrelated. Bundles are told apart by name.
type resumes struct {
	mu sync.Mutex
	// failed holds what Read saw of failed creates. Terraform plans their retry as if they had never been.
	failed []State
	// handovers holds what the delete of such a retry left for the create that follows it.
	handovers map[string]State
	// created holds the bundles that have been created. Under
	// create_before_destroy, the destroy of its predecessor is still to come.
	created []State
}

func (r *resumes) lock() (unlock func()) {
	r.mu.Lock()
	if r.handovers == nil {
		r.handovers = map[string]State{}
	}
	return r.mu.Unlock
}

func (r *resumes) noteFailedCreate(state State) {
	defer r.lock()()
	r.failed = append(r.failed, state)
}

func (r *resumes) failedCreate(name string) (State, bool) {
	defer r.lock()()
	for _, state := range r.failed {
		if state.Config.Name == name {
			return state, true
		}
	}
	return State{}, false
}

// failedIDs returns the ids of all failed creates, since a retry may have another name.
func (r *resumes) failedIDs() []string {
	defer r.lock()()
	var ids []string
	for _, state := range r.failed {
		ids = append(ids, state.ID)
	}
	return ids
}

func (r *resumes) handOver(name string, state State) {
	defer r.lock()()
	r.handovers[name] = state
}

func (r *resumes) hasHandover(name string) bool {
	defer r.lock()()
	_, found := r.handovers[name]
	return found
}

func (r *resumes) takeHandover(name string) (State, bool) {
	defer r.lock()()
	state, found := r.handovers[name]
	delete(r.handovers, name)
	return state, found
}

func (r *resumes) noteCreated(state State) {
	defer r.lock()()
	r.created = append(r.created, state)
}

func (r *resumes) hasSuccessor(old State) bool {
	defer r.lock()()
	return slices.ContainsFunc(r.created, old.IsSucceededBy)
}
