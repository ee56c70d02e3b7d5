package marks

import "strings"

// IsOurs reports whether a label or an annotation is one that kubeyaml writes.
func IsOurs(name string) bool {
	switch name {
	case IDLabel, NameAnnotation, MaskedAnnotation, RestartAnnotation, SuccessorLabel:
		return true
	default:
		return strings.HasPrefix(name, UnfinishedPrefix)
	}
}
