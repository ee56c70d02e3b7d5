package tfrun

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// detectsRaces reports whether this program was built with -race.
func detectsRaces() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// The race detector writes to raceLog.PID, in place of the stderr that Terraform hides.
const raceLog = "race"

// raceOptions also drops the second that the detector would add to the end of every provider process.
func raceOptions(home string) string {
	return fmt.Sprintf(`GORACE=log_path="%s" atexit_sleep_ms=0`, filepath.Join(home, raceLog))
}

// Races returns the data races that the provider has reported in this workspace, if it was built with -race.
func (w *Workspace) Races() error {
	home := filepath.Join(w.Dir, ".home")
	files, err := os.ReadDir(home)
	errs := []error{err}
	for _, file := range files {
		if strings.HasPrefix(file.Name(), raceLog+".") {
			report, err := os.ReadFile(filepath.Join(home, file.Name()))
			errs = append(errs, fmt.Errorf("the provider has a data race:\n%s", report), err)
		}
	}
	return errors.Join(errs...)
}
