package fieldpath

import (
	"cmp"
	"slices"
)

// FindAll returns what any of the paths leads to, once each and in the order that WithoutAll needs.
func FindAll(paths []Path, root map[string]any) []Found {
	var all []Found
	for _, path := range paths {
		all = append(all, path.Find(root)...)
	}
	compare := func(a, b Found) int {
		return slices.CompareFunc(a.Path, b.Path, func(a, b Step) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Index, b.Index))
		})
	}
	slices.SortFunc(all, compare)
	return slices.CompactFunc(all, func(a, b Found) bool { return compare(a, b) == 0 })
}

// WithoutAll removes what FindAll found, and the maps and lists that held nothing else.
func WithoutAll(root map[string]any, fields []Found) map[string]any {
	for _, field := range slices.Backward(fields) { // backwards, so that no removal shifts the index of a later one
		root = field.Path.Without(root)
		parent := field.Path[:len(field.Path)-1]
		for len(parent) > 0 && parent[len(parent)-1].Kind == Field && parent.leadsToEmpty(root) {
			root, parent = parent.Without(root), parent[:len(parent)-1]
		}
	}
	return root
}

func (p Path) leadsToEmpty(root map[string]any) bool {
	found := p.Find(root)
	return len(found) > 0 && len(Map(found[0].Value))+len(List(found[0].Value)) == 0
}
