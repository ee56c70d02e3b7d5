// Package checked lets the apply phase of a Terraform command see that its plan
// phase has already asked the cluster about a change.
//
// Terraform plans every change again just before applying it, in a new provider
// process, and tells it nothing of the first plan. Without a note between the
// two, every dry run would be made twice and every warning shown twice.
//
// A note is a file in the user's cache folder that holds only digests, and only
// the same Terraform process can find it. Where a process cannot be identified
// (outside Linux) or the folder cannot be written, the work is simply repeated.
package checked

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Notes that no apply came for are removed after this long.
const lifetime = 24 * time.Hour

type note struct {
	Writer int
	Shown  []string
}

// Record notes that the change passed its checks. shown holds the Digest of each warning.
func Record(change string, shown []string) {
	path, ok := pathOf(change)
	content, err := json.Marshal(note{os.Getpid(), shown})
	if !ok || err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	_ = os.WriteFile(path, content, 0o600)

	files, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(filepath.Join(filepath.Dir(path), file.Name()))
		}
	}
}

// Take finds and removes an earlier process's note of the change.
func Take(change string) (shown []string, found bool) {
	path, ok := pathOf(change)
	if !ok {
		return nil, false
	}
	var n note
	content, err := os.ReadFile(path)
	// A provider started with -debug outlives its plans, and must not take its own notes.
	if err != nil || json.Unmarshal(content, &n) != nil || n.Writer == os.Getpid() {
		return nil, false
	}
	return n.Shown, os.Remove(path) == nil
}

// Digest condenses a text.
func Digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:32] }

func pathOf(change string) (string, bool) {
	cache, err := os.UserCacheDir()
	terraform, ok := parentProcess()
	return filepath.Join(cache, "kubeyaml", Digest(terraform+"\n"+change)), ok && err == nil
}

// parentProcess identifies Terraform by more than its id, since ids are reused.
func parentProcess() (string, bool) {
	const startTime = 19 // the field of proc_pid_stat(5), counted from after the command's name
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", os.Getppid()))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if bootErr != nil || statErr != nil || len(fields) <= startTime {
		return "", false
	}
	return fmt.Sprint(string(boot), os.Getppid(), " ", fields[startTime]), true
}
