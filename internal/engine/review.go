package engine

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// explainChanges warns of what the changes mean, where the objects attribute cannot show it.
func (e *Engine) explainChanges(context.Context, change.Set, *report.Warnings) {}
