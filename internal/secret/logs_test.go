package secret

import "testing"

func TestRedactLog(t *testing.T) {
	for _, c := range []struct {
		what, log, want string
		values          []string
	}{
		{"nothing", "listening on :8080\nbye", "listening on :8080\nbye", []string{"hunter2"}},
		{"a plain word", "no login with swordfish", "no login with (sensitive)", []string{"swordfish"}},
		{"lines", "1 first line\n2 other line", "1 (sensitive)\n2 (sensitive)", []string{"first line\nother line"}},
		{"a part of JSON", "bad id k3-canary-9", "bad id (sensitive)", []string{`{"id":"k3-canary-9"}`}},
		{"a file's password", "tried tulip", "tried (sensitive)", []string{"user: app\npassword: tulip\n"}},
		{"an unknown credential", "dial redis://app:tulip@db", "dial redis://app:(sensitive)@db", nil},
		{"a cut start", "horse staple is wrong", "(sensitive) is wrong", []string{"correct horse staple"}},
		{"a cut end", "it is correct hor", "it is (sensitive)", []string{"correct horse staple"}},
		{"one within another", "my blue moon", "my (sensitive)", []string{"blue", "blue moon"}},
	} {
		if got := RedactLog(c.log, c.values); got != c.want {
			t.Errorf("%s: got %q", c.what, got)
		}
	}
}

func TestReasonKeepsWhatIsNoSecret(t *testing.T) {
	for _, reason := range []string{
		`container app: CreateContainerConfigError: secret "db-login" not found`,
		"container app: CreateContainerConfigError: couldn't find key password in Secret prod/db-login",
		"Ready=False: MissingSecret: Issuing certificate as Secret does not exist",
		"Ready=False: InvalidToken: unauthorized",
		"last warning of Secret/db-password: SyncFailed: could not get secret: context deadline exceeded",
		`FailedMount: MountVolume.SetUp failed for volume "kube-api-access-x7k2p" : failed to fetch token: timeout`,
		"Pod web-6464548d96-qbs46: container token-service: ErrImagePull: failed to fetch oauth token: unexpected",
		"Pod web-6464548d96-qbs46: container api-token: CrashLoopBackOff: back-off 10s",
	} {
		if got := RedactReason(reason, []string{"container", "Ready"}); got != reason {
			t.Errorf("got %s\nwant %s", got, reason)
		}
	}
}
