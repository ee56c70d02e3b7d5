package kube

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const restrictedKubeconfig = `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster:
    server: https://127.0.0.1:1
    tls-server-name: from-file
    certificate-authority-data: Y2E=
    proxy-url: http://127.0.0.1:3
users:
- name: u
  user: {token: from-file, as: reader, as-uid: "7", as-groups: [readers], as-user-extra: {scopes: [view]}}
`

func TestImpersonationSurvivesEveryCredential(t *testing.T) {
	want := rest.ImpersonationConfig{
		UserName: "reader", UID: "7", Groups: []string{"readers"}, Extra: map[string][]string{"scopes": {"view"}},
	}
	for name, settings := range map[string]Settings{
		"token":          {Token: "given"},
		"host and token": {Host: "127.0.0.1:2", Token: "given"},
		"password":       {Username: "given", Password: "given"},
		"certificate":    {ClientCertificate: "given", ClientKey: "given"},
		"exec": {Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "given",
		}},
	} {
		settings.ConfigRaw = restrictedKubeconfig
		config, err := settings.restConfig()
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(config.Impersonate, want) || config.BearerToken != settings.Token {
			t.Errorf("%s: got %+v with the token %q", name, config.Impersonate, config.BearerToken)
		}
	}
}

func TestOnlyTheServerNameGoesWithAReplacedServer(t *testing.T) {
	for _, c := range []struct{ host, serverName, want string }{
		{"", "", "from-file"},
		{"https://127.0.0.1:1/", "", "from-file"},
		{"127.0.0.1:1", "", "from-file"},
		{"https://127.0.0.1:2", "", ""},
		{"https://127.0.0.1:2", "given", "given"},
		{"", "given", "given"},
	} {
		config, err := Settings{ConfigRaw: restrictedKubeconfig, Host: c.host, TLSServerName: c.serverName}.restConfig()
		if err != nil {
			t.Fatal(err)
		}
		keepsTheRest := string(config.CAData) == "ca" && config.Proxy != nil && config.BearerToken == "from-file"
		if config.ServerName != c.want || !keepsTheRest {
			t.Errorf("%+v: got %v", c, config)
		}
	}
}

func TestABadProxyURLIsNotQuoted(t *testing.T) {
	for proxy, isUsable := range map[string]bool{
		"http://user:canary@127.0.0.1:3128":     true,
		"socks5://user:canary%2F@127.0.0.1":     true,
		"user:canary@127.0.0.1:3128":            false,
		"ftp://user:canary@127.0.0.1":           false,
		"http://user:canary%@127.0.0.1":         false,
		"http://user:canary/1@127.0.0.1":        false,
		"http://user:123#canary@127.0.0.1:3128": false,
		"http://user:canary@127.0.0.1:port":     false,
	} {
		_, err := Settings{Host: "https://127.0.0.1", ProxyURL: proxy}.restConfig()
		if (err == nil) != isUsable || (err != nil && strings.Contains(err.Error(), "canary")) {
			t.Errorf("%s: got %v", proxy, err)
		}
	}
}
