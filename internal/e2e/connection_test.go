package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestEveryWayToConnect(t *testing.T) {
	t.Parallel()
	const ca = `cluster_ca_certificate = file("ca.pem")`
	host, token := fmt.Sprintf("host = %q", shared.Host), fmt.Sprintf("token = %q", shared.Token)
	for name, c := range map[string]struct{ arguments, env []string }{
		"token": {arguments: []string{host, token, ca}},
		"host without https": {arguments: []string{
			strings.Replace(host, "https://", "", 1), token, ca, `tls_server_name = "cluster.test"`,
		}},
		"insecure": {arguments: []string{host, token, "insecure = true"}},
		"client certificate": {arguments: []string{host, ca, `client_certificate = file("ca.pem")`,
			`client_key = file("key.pem")`}},
		"config_raw": {arguments: []string{`config_raw = file("kubeconfig")`},
			env: []string{"KUBE_CONFIG_PATH=absent"}},
		"home folder": {arguments: []string{`config_path = "~/config"`}},
		"merged contexts": {arguments: []string{`config_paths = ["other", "kubeconfig"]`,
			`config_context = "test"`}},
		"cluster and user": {arguments: []string{`config_paths = ["other", "kubeconfig"]`,
			`config_context_cluster = "test"`, `config_context_auth_info = "test"`}},
		"token over a file": {arguments: []string{`config_path = "stale"`, token}},
		"variables": {env: []string{
			"KUBE_HOST=" + shared.Host,
			"KUBE_TOKEN=" + shared.Token,
			"KUBE_CLUSTER_CA_CERT_DATA=" + string(shared.Certificate),
		}},
		"path variables": {env: []string{"KUBE_CONFIG_PATHS=other:kubeconfig", "KUBE_CTX=test"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.WriteFile("ca.pem", string(shared.Certificate))
			s.WriteFile("key.pem", string(shared.Key))
			s.WriteFile(".home/config", ReadFile(t, s.Dir, "kubeconfig"))
			s.WriteFile("stale", shared.KubeconfigFor(shared.Host, "expired"))
			s.WriteFile("other", strings.ReplaceAll(shared.KubeconfigFor(shared.Host, "expired"), " test", " other"))
			s.Env = append(s.Env, c.env...)
			s.Provider(c.arguments...)
			s.Bundle(ConfigMap("conf", "1"))
			s.Apply()
			s.Exist("cm/conf")
		})
	}
}

func TestConnectionFaultsAreExplained(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"))
	authority := regexp.MustCompile(`certificate-authority-data: [^}]*`)
	s.WriteFile("trusting",
		authority.ReplaceAllString(ReadFile(t, s.Dir, "kubeconfig"), "insecure-skip-tls-verify: true"))
	s.Provider(`config_path = "trusting"`)
	s.Plan()
	s.Provider(`config_path = "trusting"`, "insecure = false")
	s.Fails("plan").Says("failed to verify certificate")

	s.Provider(`config_path = "kubeconfig"`,
		HCL("exec", `api_version = "client.authentication.k8s.io/v1"`, `command = "false"`))
	s.Fails("plan").Says("exit code 1", "run it by hand")
	s.Provider(`config_path = "kubeconfig"`,
		HCL("exec", `api_version = "client.authentication.k8s.io/v1alpha1"`, `command = "false"`))
	s.Fails("plan").Says("v1alpha1").Lacks("PEM")
	s.Provider(`config_path = "kubeconfig"`, `cluster_ca_certificate = "LS0tLS1CRUdJTg=="`)
	s.Fails("plan").Says("PEM text, not base64")
}

func TestProxyAndBasicAuthentication(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if user, password, _ := r.BasicAuth(); user == "user" && password == "word" {
			r.Header.Set("Authorization", "Bearer "+shared.Token)
		}
		next.ServeHTTP(w, r)
	})
	var tunnels atomic.Int64
	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		server, dialErr := net.Dial("tcp", p.Listener.Addr().String())
		client, _, err := http.NewResponseController(w).Hijack()
		if errors.Join(dialErr, err) != nil {
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	defer tunnel.Close()
	s.Provider(`config_path = "kubeconfig"`, `username = "user"`, `password = "word"`,
		fmt.Sprintf("proxy_url = %q", tunnel.URL))
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.Equal("whether the proxy was used", tunnels.Load() > 0, true)
}

func TestClusterIsNeverGuessed(t *testing.T) {
	s := newScene(t)
	s.WriteFile(".home/.kube/config", ReadFile(t, s.Dir, "kubeconfig"))
	s.Env = append(s.Env, "KUBECONFIG="+filepath.Join(s.Dir, "kubeconfig"))
	s.Bundle(ConfigMap("conf", "1"))
	s.WriteFile("stale", shared.KubeconfigFor(shared.Host, "canary"))
	for arguments, want := range map[string]string{
		"":                              "no cluster is configured",
		`host = ""`:                     "no cluster is configured",
		`token = "canary"`:              "name no server",
		`config_path = "absent"`:        "absent does not exist",
		`config_raw = "token: [canary"`: "config_raw is not a kubeconfig",
		`config_path = "stale"`:         "refused the credentials",
		"config_path = \"kubeconfig\"\nconfig_context = \"prod\"": `has no context "prod"; it has ["test"]`,
		"config_path = \"kubeconfig\"\nconfig_raw = \"x\"":        "Set only one of",
		fmt.Sprintf("host = %q", shared.Host):                     "certificate",
		"parallelism = 0":                                         "at least 1",
	} {
		s.Provider(arguments)
		start := time.Now()
		s.Fails("plan").Says(want).Lacks("canary")
		if took := time.Since(start); took > 10*time.Second {
			t.Errorf("%s was retried for %s", arguments, took)
		}
	}
}

func TestExecTokenIsRefreshedMidRun(t *testing.T) {
	s := newScene(t)
	s.WriteFile("token", "canary-first")
	var valid atomic.Value
	valid.Store("Bearer canary-first")
	p := s.Proxy()
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		// A client that is refused stops sending its body, and the proxy would wait for the rest.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if WriteOf("web")(r) { // the token expires between two stages
			s.WriteFile("token", "canary-second")
			valid.Store("Bearer canary-second")
		}
		if r.Header.Get("Authorization") == valid.Load() {
			r.Header.Set("Authorization", "Bearer "+shared.Token)
		}
		next.ServeHTTP(w, r)
	})
	s.WriteFile("login.sh", `printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", `+
		`"status": {"token": "%s"}}' "$(cat "$TOKEN_FILE")"`)
	s.Provider(fmt.Sprintf("host = %q", p.URL), "insecure = true",
		HCL("exec", `api_version = "client.authentication.k8s.io/v1"`, `command = "sh"`, `args = ["login.sh"]`,
			`env = { TOKEN_FILE = "token" }`))
	s.Env = append(s.Env, "TF_LOG=TRACE")
	s.Bundle(Docs(ConfigMap("conf", "1"), Deployment("web", "web")))
	s.Leaks("the log", s.Apply().Text)
	s.Leaks("the state", s.StateText()+s.Private())
	s.Exist("deploy/web")
}

func TestAKubeconfigsImpersonationHoldsWithOtherCredentials(t *testing.T) {
	s := newScene(t)
	s.WriteFile("restricted", `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters:
- {name: c, cluster: {server: "https://127.0.0.1:1", tls-server-name: another.test, certificate-authority: ca.pem}}
users: [{name: u, user: {token: expired, as: SCENE-nobody}}]`)
	s.WriteFile("ca.pem", string(shared.Certificate))
	s.Provider(`config_path = "restricted"`, fmt.Sprintf("host = %q", shared.Host),
		fmt.Sprintf("token = %q", shared.Token))
	s.Bundle(ConfigMap("conf", "1"))
	s.Fails("apply").Says(`User "SCENE-nobody" cannot`)
	s.Absent("cm/conf")
}
