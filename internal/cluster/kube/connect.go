package kube

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs with an oidc auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Settings say how to reach a cluster.
type Settings struct {
	Host, TLSServerName, ProxyURL string
	Insecure                      *bool // nil leaves it to the kubeconfig
	CACertificate                 string

	Token, Username, Password    string
	ClientCertificate, ClientKey string
	Exec                         *clientcmdapi.ExecConfig

	ConfigPaths                              []string
	ConfigRaw                                string
	Context, ContextAuthInfo, ContextCluster string

	// Explicit is true if any of these was given, even as empty. In-cluster credentials serve only if none was.
	Explicit bool
}

var errNoCluster = errors.New("no cluster is configured, and kubeyaml never guesses one. " +
	`In the provider block, set config_path (such as "~/.kube/config"), config_raw, or host and credentials; ` +
	"or set KUBE_CONFIG_PATH in the environment")

// restConfig builds the connection. It does not use client-go's default loading
// rules, which fall back to KUBECONFIG, ~/.kube/config and localhost.
func (s Settings) restConfig() (*rest.Config, error) {
	if reflect.ValueOf(s).IsZero() {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, errNoCluster
		}
		return config, nil
	}
	if reflect.DeepEqual(s, Settings{Explicit: true}) {
		return nil, errNoCluster
	}
	file, access, err := s.kubeconfig()
	if err != nil {
		return nil, err
	}
	merged, err := s.overlay(file)
	if err != nil {
		return nil, err
	}
	overrides := &clientcmd.ConfigOverrides{}
	loader := clientcmd.NewNonInteractiveClientConfig(*merged, merged.CurrentContext, overrides, access)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the connection arguments are not usable: %w", err)
	}
	return config, nil
}

func (s Settings) kubeconfig() (*clientcmdapi.Config, clientcmd.ConfigAccess, error) {
	if s.ConfigRaw != "" {
		config, err := clientcmd.Load([]byte(s.ConfigRaw))
		if err != nil { // the parser's message can quote a credential
			return nil, nil, errors.New("config_raw is not a kubeconfig; " +
				"it takes the file's text, neither a path nor base64")
		}
		return config, nil, nil
	}
	rules := &clientcmd.ClientConfigLoadingRules{}
	for _, path := range s.ConfigPaths {
		rules.Precedence = append(rules.Precedence, expandHome(path))
	}
	files := strings.Join(s.ConfigPaths, " or ")
	config, err := rules.Load()
	if err != nil {
		return nil, nil, fmt.Errorf("%s cannot be read as a kubeconfig; check it with kubectl config view", files)
	}
	if len(rules.Precedence) > 0 && !slices.ContainsFunc(rules.Precedence, exists) {
		return nil, nil, fmt.Errorf("the kubeconfig %s does not exist; correct the path. "+
			"If this run creates the file, pass its text as config_raw, so that Terraform knows to wait for it", files)
	}
	return config, rules, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if rest, found := strings.CutPrefix(filepath.ToSlash(path), "~/"); found && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// overlay returns a kubeconfig of one context: the chosen one, with the other settings on top.
func (s Settings) overlay(file *clientcmdapi.Config) (*clientcmdapi.Config, error) {
	context, err := lookup(file.Contexts, "context", s.Context, file.CurrentContext)
	if err != nil {
		return nil, err
	}
	cluster, err := lookup(file.Clusters, "cluster", s.ContextCluster, context.Cluster)
	if err != nil {
		return nil, err
	}
	user, err := lookup(file.AuthInfos, "user", s.ContextAuthInfo, context.AuthInfo)
	if err != nil {
		return nil, err
	}
	s.overlayCluster(cluster)
	s.overlayUser(user)
	if cluster.Server == "" {
		return nil, errors.New("the connection arguments name no server; " +
			"set host, or config_path and, if that file has no current context, config_context")
	}
	if cluster.ProxyURL != "" && !isProxyURL(cluster.ProxyURL) { // client-go's message would quote the password
		return nil, errors.New("proxy_url, or the kubeconfig's proxy-url, is not of the form " +
			"http://[user:password@]host[:port], with http, https or socks5; " +
			"pass a user or a password that holds punctuation through urlencode()")
	}
	userName := cmp.Or(s.ContextAuthInfo, context.AuthInfo, "user") // refreshed oidc tokens are saved under it
	return &clientcmdapi.Config{
		CurrentContext: "context",
		Contexts:       map[string]*clientcmdapi.Context{"context": {Cluster: "cluster", AuthInfo: userName}},
		Clusters:       map[string]*clientcmdapi.Cluster{"cluster": cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{userName: user},
	}, nil
}

func isProxyURL(text string) bool {
	proxy, err := url.Parse(text)
	if err != nil {
		return false
	}
	// A "/", "?" or "#" in a password ends the host early, and messages would name the password's start as the port.
	isCutShort := strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@")
	return slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) && proxy.Host != "" && !isCutShort
}

func lookup[T any](entries map[string]*T, what, chosen, fallback string) (*T, error) {
	if entry := entries[cmp.Or(chosen, fallback)]; entry != nil {
		return entry, nil
	}
	if chosen != "" {
		names := slices.Sorted(maps.Keys(entries))
		return nil, fmt.Errorf("the kubeconfig has no %s %q; it has %q", what, chosen, names)
	}
	return new(T), nil
}

// withScheme adds https:// to a bare address, which is how GKE gives its endpoint.
func withScheme(server string) string {
	if server != "" && !strings.Contains(server, "://") {
		return "https://" + server
	}
	return server
}

// overlayCluster follows kubectl --server: with another host, the file's certificate authority and proxy still apply,
// but its tls-server-name does not.
func (s Settings) overlayCluster(cluster *clientcmdapi.Cluster) {
	fileServer := withScheme(cluster.Server)
	cluster.Server = cmp.Or(withScheme(s.Host), fileServer)
	if strings.TrimSuffix(cluster.Server, "/") != strings.TrimSuffix(fileServer, "/") {
		cluster.TLSServerName = ""
	}
	cluster.TLSServerName = cmp.Or(s.TLSServerName, cluster.TLSServerName)
	cluster.ProxyURL = cmp.Or(s.ProxyURL, cluster.ProxyURL)
	insecure := s.Insecure != nil && *s.Insecure
	if s.Insecure != nil || s.CACertificate != "" {
		cluster.InsecureSkipTLSVerify = insecure
	}
	if insecure || s.CACertificate != "" {
		cluster.CertificateAuthority, cluster.CertificateAuthorityData = "", []byte(s.CACertificate)
	}
}

// overlayUser replaces the file's credentials instead of adding to them: the
// server prefers a certificate to a token, so a mix could act as the wrong user.
// Impersonation is no credential. It restricts whoever signs in, so it stays.
func (s Settings) overlayUser(user *clientcmdapi.AuthInfo) {
	given := clientcmdapi.AuthInfo{Token: s.Token, Username: s.Username, Password: s.Password, Exec: s.Exec}
	if s.ClientCertificate != "" || s.ClientKey != "" {
		given.ClientCertificateData, given.ClientKeyData = []byte(s.ClientCertificate), []byte(s.ClientKey)
	}
	if !reflect.ValueOf(given).IsZero() {
		given.Impersonate, given.ImpersonateUID = user.Impersonate, user.ImpersonateUID
		given.ImpersonateGroups, given.ImpersonateUserExtra = user.ImpersonateGroups, user.ImpersonateUserExtra
		*user = given
	}
	if user.Exec != nil {
		user.Exec.InteractiveMode = clientcmdapi.NeverExecInteractiveMode // a provider has no terminal
	}
}
