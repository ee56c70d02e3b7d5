package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

// glob returns what a pattern matches. It fails for a link that leads nowhere, if the pattern would have followed it.
func glob(pattern string) ([]string, error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	folder := strictFolder{FS: os.DirFS(base), path: base}
	matches, err := doublestar.Glob(folder, rest, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	for i, match := range matches {
		matches[i] = filepath.Join(base, match)
	}
	return matches, err
}

// strictFolder tells a link that leads nowhere from a name that is absent. A glob passes over whatever does not exist,
// and the objects of a folder that it passed over would be pruned.
type strictFolder struct {
	fs.FS
	path string
}

func (f strictFolder) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(f.FS, name)
	return info, blameLink(filepath.Join(f.path, name), err)
}

func (f strictFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	return entries, blameLink(filepath.Join(f.path, name), err)
}

var errLeadsNowhere = errors.New("is a symbolic link that leads nowhere; restore its target, or remove it")

// blameLink returns the error of reading a path, or errLeadsNowhere if the path is, or lies behind, such a link.
func blameLink(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		_, nameErr := os.Lstat(path)
		_, targetErr := os.Stat(path)
		if nameErr == nil && errors.Is(targetErr, fs.ErrNotExist) {
			return fmt.Errorf("%s %w", path, errLeadsNowhere)
		}
	}
	return err
}
