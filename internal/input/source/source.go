// Package source turns a bundle's source blocks into named texts: those of files, URLs and kustomizations.
package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/archive"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
)

// No error of this package points at its block, since Terraform would print the source of a URL.
var unreadable = report.Topic{
	Summary: "Cannot read a source",
	Advice:  "Nothing was changed. To destroy the bundle without its sources, run destroy with -refresh=false.",
}

// Block is a source block. It has a Path or a URL.
type Block struct{ Path, URL, SHA256 string }

// Load returns an archive for each block. stored holds those of the prior state, in any order. It reuses one of them
// if the files are unchanged, or if it has the block's URL and digest, which is then not fetched.
func Load(ctx context.Context, blocks []Block, stored []archive.Archive) ([]archive.Archive, error) {
	archives, errs, room := make([]archive.Archive, len(blocks)), []error{}, yamltext.MaxBytes
	for i, block := range blocks {
		var err error
		if block.URL != "" {
			archives[i], err = loadURL(ctx, block, stored)
		} else {
			archives[i], err = loadPath(block.Path, stored)
		}
		if err != nil {
			errs = append(errs, unreadable.Errorf("%w", err))
		}
		for _, entry := range archives[i].Index {
			room -= entry.Size
			if room < 0 {
				return nil, unreadable.Errorf("%w", tooLarge(entry.Name))
			}
		}
	}
	return archives, errors.Join(errs...)
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: with it, the sources come to more than 32 MiB, which is the limit; "+
		"divide them among several bundles", name)
}
