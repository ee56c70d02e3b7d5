package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/pods"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// Crash is how a container has ended, and what it has printed. Only Describe may put it into a message.
type Crash struct {
	pods.Exit
	Namespace, Pod string
	// Log is the end of the container's log. NoLog, if set, says why that could not be read.
	Log, NoLog string
	// Secrets are the values of the Secrets that the Pod uses. NoSecrets, if set, says why some are missing.
	Secrets   []string
	NoSecrets string
}

// How much of a log or a termination message is shown.
const (
	linesShown  = 20
	longestLine = 400
)

// Describe returns the reason, and the crash if there is one. redact takes out the secrets of the object that was
// awaited. hidden returns those of all the resource's documents, since an operator or a container may quote any.
func (b Blocker) Describe(redact func(string) string, hidden func() input.Hidden) string {
	if b.Crash == nil {
		return redact(secret.RedactReason(b.Reason, hidden().Values))
	}
	reason := redact(secret.RedactReason(b.Reason, slices.Concat(hidden().Values, b.Crash.Secrets)))
	return strings.Join(append([]string{reason}, b.Crash.describe(hidden())...), report.Break+"    ")
}

func (c Crash) describe(hidden input.Hidden) []string {
	exit := fmt.Sprintf("container %s of Pod %s exited with code %d", c.Container, c.Pod, c.Code)
	if c.Reason != "" {
		exit += " (" + c.Reason + ")"
	}
	lines := []string{exit}
	switch {
	case c.NoSecrets != "":
		return append(lines, c.instead("its output may hold secrets, and "+c.NoSecrets)...)
	case hidden.IsPartial:
		return append(lines, c.instead("its output may hold values of yaml_body_wo, which this apply lacks")...)
	}
	values := slices.Concat(hidden.Values, c.Secrets)
	if strings.TrimSpace(c.Message) != "" {
		lines = append(lines, quoteEnd("its termination message:", secret.RedactLog(c.Message, values))...)
	}
	switch {
	case c.NoLog != "":
		return append(lines, c.instead("its log could not be read: "+c.NoLog)...)
	case strings.TrimSpace(c.Log) == "":
		return append(lines, "its log is empty")
	default:
		return append(lines, quoteEnd("the end of its log:", secret.RedactLog(c.Log, values))...)
	}
}

// instead says why the log is not shown, and how to read it.
func (c Crash) instead(why string) []string {
	command := fmt.Sprintf("kubectl logs -n %s %s -c %s", c.Namespace, c.Pod, c.Container)
	if c.IsPrevious {
		command += " --previous"
	}
	return []string{why, "to read the log: " + command}
}

// quoteEnd shortens a text. It must have been redacted already, since a secret that is cut is no longer found.
func quoteEnd(title, text string) []string {
	all := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	lines := []string{title}
	for _, line := range all[max(len(all)-linesShown, 0):] {
		line = strings.TrimSuffix(line, "\r")
		if runes := []rune(line); len(runes) > longestLine {
			line = string(runes[:longestLine]) + "..."
		}
		lines = append(lines, "  | "+line)
	}
	return lines
}

// hidden includes the earlier documents, whose values a container may still have.
func (p *Plan) hidden() (hidden input.Hidden) {
	for _, c := range p.Changes {
		hidden.Add(c.Desired)
		hidden.Add(c.stored())
	}
	return hidden
}
