package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// modelMoves are what people do to a configuration or a state. Every sequence of the model has each of them.
var modelMoves = []func(*model){
	func(m *model) { m.rename(m.anyBundle()) },
	func(m *model) { m.split(m.anyBundle()) },
	func(m *model) { m.merge(m.splitBundle()) },
	func(m *model) { m.copyRoot(m.anyBundle()) },
	func(m *model) { m.restoreOldState(m.wholeBundle()) },
	func(m *model) { m.importLostState(m.wholeBundle()) },
}

type modelBackup struct {
	state string
	id    any
}

// splitBundle returns a bundle with a part split off, and splits one if need be.
func (m *model) splitBundle() *modelBundle {
	if i := slices.IndexFunc(m.bundles[:], func(b *modelBundle) bool { return b.part != nil }); i >= 0 {
		return m.bundles[i]
	}
	b := m.anyBundle()
	m.split(b)
	return b
}

// wholeBundle returns a bundle that is alone in its state.
func (m *model) wholeBundle() *modelBundle {
	b := m.anyBundle()
	if b.part != nil {
		m.merge(b)
	}
	return b
}

// converge has a bundle own all of its body, and at least one object.
func (m *model) converge(b *modelBundle) {
	if b.isSettled && len(b.body) > 0 {
		return
	}
	maps.DeleteFunc(b.body, func(name, _ string) bool { return m.isForeign(b, name) })
	for len(b.body) == 0 {
		if name := modelNames[m.random.IntN(len(modelNames))]; m.isForeign(b, name) {
			m.meddle(name)
		} else {
			b.body[name] = "1"
		}
	}
	b.configure()
	m.apply(b, "")
}

// isRefusedFor requires that the plan is refused for an overlap in exactly these objects.
func (m *model) isRefusedFor(b *modelBundle, overlapping map[string]string) {
	m.T.Helper()
	out, err := b.Try("plan")
	if len(overlapping) > 0 && err == nil {
		m.T.Fatalf("the plan was not refused:\n%s", out.Text)
	}
	for _, name := range modelNames {
		if line := "ConfigMap/SCENE/" + name + ": bundle"; overlapping[name] != "" {
			out.Says(overlapError, line)
		} else {
			out.Lacks(line)
		}
	}
}

// rename starts from any state, a failed one too.
func (m *model) rename(b *modelBundle) {
	m.T.Logf("%s is renamed", b.title)
	if !slices.ContainsFunc(modelNames, func(name string) bool { return m.objects[name].owner == b.title }) {
		m.converge(b)
	}
	overlapping := maps.Clone(b.body)
	maps.DeleteFunc(overlapping, func(name, _ string) bool { return m.objects[name].owner != b.title })
	from := "kubeyaml_bundle." + b.label()
	b.renames++
	b.configure()
	m.isRefusedFor(b, overlapping)
	b.moved += movedBlock(from, b.label())
	b.configure()
	m.apply(b, "")
}

func keepConfigMaps(values map[string]string) string {
	var patterns []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		patterns = append(patterns, fmt.Sprintf(`"ConfigMap/%s"`, name))
	}
	return "keep = [" + strings.Join(patterns, ", ") + "]"
}

func (b *modelBundle) configurePart(body map[string]string, arguments ...string) {
	b.WriteFile("part.tf", bundleBlock("part", b.partTitle(), modelBody(body), arguments...))
}

// moveTo applies a move that keeps every UID, and then takes keep and adopt out of the configuration again.
func (m *model) moveTo(b *modelBundle, title string, moving map[string]string) {
	m.succeeds(b.scene)
	for name, value := range moving {
		m.objects[name] = modelObject{title, title, m.objects[name].uid, value}
	}
	m.check()
	if b.WriteFile("part.tf", ""); b.part != nil {
		b.configurePart(b.part)
	}
	b.configure()
	m.apply(b, "")
}

func (m *model) split(b *modelBundle) {
	if b.part != nil {
		return
	}
	m.converge(b)
	name := slices.Sorted(maps.Keys(b.body))[m.random.IntN(len(b.body))]
	m.T.Logf("%s is split, and %s moves", b.title, name)
	b.part = map[string]string{name: b.body[name]}
	delete(b.body, name)
	b.configure()
	b.configurePart(b.part, AdoptAlways)
	m.isRefusedFor(b, b.part)
	b.configure(keepConfigMaps(b.part))
	m.moveTo(b, b.partTitle(), b.part)
}

func (m *model) merge(b *modelBundle) {
	m.converge(b)
	m.T.Logf("%s is merged with its part", b.title)
	moving := b.part
	maps.Copy(b.body, moving)
	b.part = nil
	b.configure(AdoptAlways)
	b.WriteFile("part.tf", "")
	m.isRefusedFor(b, moving)
	b.configurePart(nil, keepConfigMaps(moving))
	m.moveTo(b, b.title, moving)
}

// copyRoot applies a copy of the root module, changed or not, and destroys it. Neither may touch the original.
func (m *model) copyRoot(b *modelBundle) {
	m.converge(b)
	body, isChanged := maps.Clone(b.body), m.random.IntN(2) == 0
	m.T.Logf("%s is copied, and changed is %t", b.title, isChanged)
	if isChanged {
		body[slices.Sorted(maps.Keys(body))[0]] = "copy's"
	}
	copied := m.neighbour()
	copied.WriteFile("main.tf", bundleBlock("b", b.title, modelBody(body)))
	if out, err := m.reviewed(copied); (err != nil) != isChanged {
		m.T.Fatalf("the result is %v:\n%s", err, out.Text)
	}
	m.check()
	m.succeeds(copied, "-destroy")
	m.check()
	for name := range body {
		m.LabelledOnly(b.idOf(b.label()), "cm/"+name)
	}
}

// restoreOldState goes on from a backup. One from before a destroy or an import is another bundle's.
func (m *model) restoreOldState(b *modelBundle) {
	m.converge(b)
	if len(b.backups) == 1 {
		m.edit(b)
		b.isSettled = false
		m.converge(b)
	}
	i := m.random.IntN(len(b.backups) - 1)
	m.T.Logf("%s goes back to state %d of %d", b.title, i+1, len(b.backups))
	current, isSameBundle := b.StateText(), b.backups[i].id == b.idOf(b.label())
	b.WriteFile("terraform.tfstate", b.backups[i].state)
	switch {
	case !isSameBundle:
		m.destroyRoot(b)
		m.check()
		b.WriteFile("terraform.tfstate", current)
		b.configure()
		b.Settled()
	case m.random.IntN(2) == 0:
		m.destroy(b)
	default:
		m.apply(b, "")
	}
}

func (m *model) importLostState(b *modelBundle) {
	m.converge(b)
	m.T.Logf("%s loses its state", b.title)
	b.LoseState()
	b.Run("import", "kubeyaml_bundle."+b.label(), "name="+b.title)
	m.apply(b, "")
}
