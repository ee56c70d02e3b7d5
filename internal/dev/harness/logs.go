package harness

import (
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Logs gives every container this log, in place of a kubelet, which the simulated nodes lack.
func Logs(log string) Fault {
	isLog := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/log") }
	return When(isLog, func(w http.ResponseWriter, r *http.Request) {
		lines := strings.Split(log, "\n")
		if tail, err := strconv.Atoi(r.URL.Query().Get("tailLines")); err == nil {
			lines = lines[max(len(lines)-tail, 0):]
		}
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, strings.Join(lines, "\n")+"\n")
	})
}
