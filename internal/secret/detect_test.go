package secret

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// Values with the shape of a credential are in pieces, so that no scanner takes them for real.
const (
	random      = "h4Tq9Zr2" + "Lw7Kc1Xv" + "B8nM3pYd"
	privateKey  = "-----BEGIN RSA PRIV" + "ATE KEY-----\nabcd\n-----END RSA PRIV" + "ATE KEY-----"
	certificate = "-----BEGIN CERTIFICATE-----\n" + random + random + "\n-----END CERTIFICATE-----"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var withoutMarks = strings.NewReplacer("«", "", "»", "")

// marked puts « and » around each span of a credential.
func marked(c Credential) string {
	text := c.Text()
	for _, span := range slices.Backward(c.Spans) {
		text = text[:span.Start] + "«" + span.of(text) + "»" + text[span.End:]
	}
	return text
}

func checkText(t *testing.T, d *Detector, name, want string) {
	t.Helper()
	got := withoutMarks.Replace(want)
	for _, c := range d.Find(map[string]any{name: got}) {
		got = marked(c)
	}
	if got != want {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestCredentialsAreMasked(t *testing.T) {
	for _, text := range []string{
		"--client-secret=«abc»", "--password=«a b,c» --verbose", "-Dtrust.password=«abc» -Xmx1g",
		"run --token «abc» --port 80", `run --api-key="«a b»"`, `["--password","«abc»"]`, "- --token\n- «abc»\n",
		"postgres://app:«a@b»@db/app", "redis://:«abc»@cache", "amqp://app:«a/b»@mq", "app:«abc»@tcp(db)/app",
		"postgres://${user}:«abc»@db", "https://host/a?token=«abc»&page=2", "host=db password=«abc» ssl=on",
		"Server=db;Password=«abc»;Port=1", "curl -u app:«abc» host", `curl -H "Authorization: Bearer «abc»" host`,
		"db:\n  user: app\n  password: «a b» # old\n  port: 1\n", "a: {token: «abc», b: c}", "password: '«a''b»'",
		"secret_key: |\n  «a\n  b»\nport: 1", "- name: DB_PASSWORD\n  value: «abc»\n", "password: «123456»",
		`{"user":"a","apiKey":"«a\"b»","b":1}`, `{\"token\":\"«abc»\"}`, `{"name":"TOKEN","value":"«abc»"}`,
		`tokens = ["«abc»"]`, "[db]\npassword = \"«abc»\"\n", "[db]\npass=«abc»\r\nport=1", "db.password:«abc»",
		"export PGPASSWORD=«abc»; run", "requirepass «abc»\nport 1", "password: «{noop}abc»", "TOKEN=«a-»${rest}",
		"<password>«a b»</password>", `<p name="password" value="«abc»"/>`, `<e key="token">«abc»</e>`,
		"<name>db.password</name>\n<value>«abc»</value>", "password: «${PASS:-abc}»", "'password' => '«abc»',",
		"a «" + privateKey + "»\n", "«" + encoded(privateKey) + "»", "«eyJ" + "hbGciOiJ9.eyJzdWIi.c2ln»",
		"«gh" + "p_" + strings.Repeat("a", 36) + "»", "id «AK" + "IA" + strings.Repeat("A", 16) + "»",
		"«" + random + "»", "https://hooks.sl" + "ack.com/services/«T0/B0/abcdef»", "«k3x9q2m7z4w8" + "r1v6t5y0p2n4»",
	} {
		checkText(t, &Detector{}, "text", text)
	}
	for _, name := range strings.Fields(`password DB_PASSWORD PGPASSWORD adminPassword db.pass apiKey API_KEY x-api-key
		token accessToken secret clientSecret JWT_SECRET SECRET_KEY_BASE privateKey AWS_SECRET_ACCESS_KEY SENTRY_DSN
		credentials Authorization PASSWORD_PROD password2 tokenValue connectionString`) {
		checkText(t, &Detector{}, name, "«canary-1»")
	}
	checkText(t, &Detector{}, "dsn", "postgres://app:«abc»@db/app")
	checkText(t, &Detector{}, "dsn", "«https://abc@sentry/1»")
}

func TestTheRestStaysReadable(t *testing.T) {
	d := &Detector{Names: map[string]bool{"login": true}}
	for _, text := range []string{
		"--tls-secret=edge-tls", "--token-file=/run/token", "--secret=login", "--token --verbose", "token: true",
		"postgres://app:${password}@db", "postgres://app:$(PASS)@db", "mysql://a:{{ .pass }}@db", "redis://:$PASS@db",
		"password: {{ x | quote }}\n", "password:\n  name: a\n", "password: {name: a}", "max_tokens: 4096",
		"Authorization: Bearer ${token}", `if [ "$token" == x ]`, "the password is wrong", "example.com/token:1.2",
		"arn:aws:secretsmanager:eu-west-1:1:secret:" + random, certificate, encoded(certificate), "sha256-" + random,
		"ssh-ed25519 AAAA" + random, "web@sha256:" + strings.Repeat("a1", 32), strings.Repeat("4f", 20),
		"0f8fad5b-d9cb-469f-a165-70867728950e", "web-7d9f8b6c5d-x2k4p", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
		"requiredDuringSchedulingIgnoredDuringExecution", "npm_config_registry_address", "http://host:80/a@b",
		"ELBSecurityPolicy-TLS13-1-2-2021-06", "password: (sensitive value 1)",
	} {
		checkText(t, d, "text", text)
	}
	for _, name := range strings.Fields(`secretName existingSecret imagePullSecrets passwordKey tokenUrl TOKEN_TTL key
		passwordSecret bypass PWD example.com/auth-secret existingSecretPasswordKey password_encryption`) {
		checkText(t, d, name, "shop-db-1")
	}
	for _, value := range []string{
		"", "${token}", "${a}:${b}", "$(NAME)", "{{ x }}", "$NAME", "/run/secrets/db", "1h30m", "false", "https://a/b",
	} {
		checkText(t, d, "password", value)
	}
	checkText(t, d, "checksum/config", random)
}

func TestEachWordOfANameHasAStem(t *testing.T) {
	for _, word := range slices.Concat(passwordEndings, keyEndings, shortEndings, leadingWords) {
		if !mayNameCredential(word) {
			t.Errorf("no name is tested for %s", word)
		}
	}
}

func TestNamesComeFromTheStructure(t *testing.T) {
	for document, want := range map[string]string{
		"env: [{name: TOKEN, value: a}, {name: B, value: b}]":           "env[0].value",
		"httpHeaders: [{name: Authorization, value: Basic a}]":          "httpHeaders[0].value",
		"args: [--password, a, --token, --verbose, b]":                  "args[1]",
		"spec: {password: {value: a}, pin: 1, admin: {password: 1234}}": "spec.admin.password spec.password.value",
		"tokens: [a, b]": "tokens[0] tokens[1]",
		"password: {secretKeyRef: {name: a, key: password}}":                "",
		"data: [{secretKey: a, remoteRef: {key: b}}]":                       "",
		"schema: {openAPIV3Schema: {example: {password: a}}}":               "",
		"{apiVersion: v1, kind: Pod, metadata: {name: " + random + "}}":     "",
		"{apiVersion: v1, kind: Secret, data: {token: a}, x: {token: abc}}": "x.token",
	} {
		value, err := yamlsplit.Value(document)
		var paths []string
		for _, c := range new(Detector).Find(fieldpath.Map(value)) {
			paths = append(paths, c.Path.String())
		}
		if slices.Sort(paths); err != nil || strings.Join(paths, " ") != want {
			t.Errorf("%s: got %s, %v", document, paths, err)
		}
	}
}

func secretOf(values ...string) map[string]any {
	data := map[string]any{}
	for i, value := range values {
		data[fmt.Sprint(i)] = encoded(value)
	}
	return map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}
}

func TestCopiesOfASecretsValuesAreMasked(t *testing.T) {
	var index Index
	isName := func(text string) bool { return text == "shop-database" }
	index.AddSecrets(secretOf("s3cret-one\n", "s3cret-one-more", "postgres", "shop-database", certificate), isName)
	for _, text := range []string{
		"a «s3cret-one» b «s3cret-one-more»", "«" + encoded("s3cret-one") + "»", "«" + encoded("u:s3cret-one") + "»",
		"s3cret-on", "postgres", "shop-database", certificate,
	} {
		checkText(t, Detector{}.Knowing(&index), "text", text)
	}
}

func TestNearlyAllRandomStringsAreMasked(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	for _, length := range []int{24, 32, 40} {
		missed := 0
		for range 1000 {
			word := make([]byte, length)
			for i := range word {
				word[i] = alphanumerics[chance.IntN(len(alphanumerics))]
			}
			if !isRandom(string(word)) {
				missed++
			}
		}
		if t.Logf("%d of 1000 strings of %d characters are missed", missed, length); missed > 50 {
			t.Fail()
		}
	}
}

func TestSpansFitAnyText(t *testing.T) {
	pieces := []string{
		"password", "--token", "=", ":", " ", "\n", `"`, "'", `\`, "|", "<", ">", "</", "a", "é", "${a}", "{{", "}}",
		"://", "@", "value", ",", "[", "Bearer ", random,
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		for _, c := range new(Detector).Find(map[string]any{"text": text}) {
			again := Credential{Found: c.Found, Spans: Between(c.Readable(), text)}
			if again.Masked("*") != c.Masked("*") {
				t.Fatalf("%q is read back as %q", marked(c), marked(again))
			}
		}
	})
}

func TestFewValuesOfVendorsAreMasked(t *testing.T) {
	folder := os.Getenv("KUBEYAML_BUNDLES")
	if folder == "" {
		t.Skip("KUBEYAML_BUNDLES is not set")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.yaml")) // the pattern is well formed
	values, masked := 0, 0
	for _, file := range files {
		text, readErr := os.ReadFile(file)
		documents, _, err := yamlsplit.Split(string(text))
		if readErr != nil || err != nil {
			t.Fatal(readErr, err)
		}
		names, index := map[string]bool{}, &Index{}
		for _, document := range documents {
			names[ident.Of(document.Object).Name] = true
		}
		for _, document := range documents {
			index.AddSecrets(document.Object, func(text string) bool { return names[text] })
		}
		for _, document := range documents {
			if IsSecret(document.Object) {
				continue
			}
			for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: document.Object}) {
				if !leaf.Path.Passes(schemaField) { // Schemas are most of the values, and would flatter the figure.
					values++
				}
			}
			for _, c := range (Detector{Names: names}).Knowing(index).Find(document.Object) {
				masked++
				t.Logf("%s: %s: %s: %.60q", filepath.Base(file), ident.Of(document.Object), c.Path, c.Values())
			}
		}
	}
	if t.Logf("%d of %d values are masked", masked, values); masked*500 >= values {
		t.Fail()
	}
}
