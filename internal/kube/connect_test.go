package kube

import (
	"strings"
	"testing"
)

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

func TestWithoutDenialReason(t *testing.T) {
	for message, isCut := range map[string]bool{
		"admission webhook \"a.b\" denied the request: saw\ncanary":                                       true,
		`secrets "a" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: canary`: true,
		`secrets "canary" is forbidden: User "u" cannot delete resource "secrets"`:                        false,
	} {
		if got := WithoutDenialReason(message); strings.Contains(got, "canary") == isCut {
			t.Errorf("got %s", got)
		}
	}
}
