package fieldpath

// Missing returns the outermost fields and elements that an object has, and another version of it lacks.
// Elements go by their position. A null is no value.
func Missing(object, other map[string]any) []Found { return missing(Found{Value: object}, other) }

func missing(at Found, other any) []Found {
	var lost []Found
	for _, child := range (Step{Kind: Every}).Children(at) {
		switch kept := child.Path[len(child.Path)-1].Children(Found{Value: other}); {
		case child.Value == nil:
		case len(kept) == 0 || kept[0].Value == nil:
			lost = append(lost, child)
		default:
			lost = append(lost, missing(child, kept[0].Value)...)
		}
	}
	return lost
}
