package fieldpath

import "slices"

// Walk visits root and every value below it, in no particular order. The path is valid only during the visit.
func Walk(root any, visit func(at Path, value any)) {
	var descend func(at Path, value any)
	descend = func(at Path, value any) {
		visit(at, value)
		for name, field := range Map(value) {
			descend(append(at, Step{Name: name}), field)
		}
		for i, element := range List(value) {
			descend(append(at, Step{Kind: Index, Index: i}), element)
		}
	}
	descend(make(Path, 0, 16), root)
}

// FindAnywhere is Find, in no particular order, for a path that may start at any depth. It must start with a Field.
func (p Path) FindAnywhere(root any) []Found {
	var all []Found
	Walk(root, func(at Path, value any) {
		if _, starts := Map(value)[p[0].Name]; starts {
			for _, found := range p.Find(value) {
				all = append(all, Found{slices.Concat(at, found.Path), found.Value})
			}
		}
	})
	return all
}

// Holder returns the innermost map on the way to a value that was found in root, and the value's field in it.
func (p Path) Holder(root any) (fields map[string]any, name string) {
	for _, step := range p {
		if step.Kind == Index {
			root = List(root)[step.Index]
			continue
		}
		fields, name = Map(root), step.Name
		root = fields[name]
	}
	return fields, name
}

// Passes reports whether the path goes through, or ends at, a field with one of the names.
func (p Path) Passes(names ...string) bool {
	return slices.ContainsFunc(p, func(step Step) bool { return slices.Contains(names, step.Name) })
}

// EndsIn reports whether the last steps of a path that Find found are those of end, which has no Match.
func (p Path) EndsIn(end Path) bool {
	isSame := func(own, other Step) bool { return own == other || other.Kind == Every }
	return len(p) >= len(end) && slices.EqualFunc(p[len(p)-len(end):], end, isSame)
}
