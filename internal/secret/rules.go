package secret

import (
	"regexp"
	"strings"
)

// rule finds credentials of one sort in a field.
type rule struct {
	// hint is in every text in which the rule finds anything. Looking for it is far cheaper than the rule.
	hint string
	find func(field) []Span
}

// rules say what looks like a credential. A row comes with cases in TestCredentialsAreMasked.
var rules = []rule{
	{"", namedValue}, // password: VALUE, an entry of env, a header, the argument after --token
	{"", settings},   // the same within a text: --token=VALUE, or a line of a file or of a script
	{"", tokens},     // a well-known prefix, or a long random string
	{"://", pattern(`://[^\s/:@"']*:([^\s/"]+)@`)},                      // a URL's password
	{"://", pattern(`://[\w.-]+:([^\s/"@\d][^\s"@]*)@[\w.-]+`)},         // one with a slash that is not escaped
	{"@tcp(", pattern(`\w:([^\s"]+)@tcp\(`)},                            // a DSN of Go's MySQL driver
	{"curl ", pattern(`\s(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)`)},    // curl -u user:password
	{"Bearer ", pattern(`Bearer ([\w.~+/-]{3,}\d[\w.~+/=-]{3,})`)},      // with a digit, unlike the next word of prose
	{"eyJ", pattern(`\b(eyJ[\w-]{8,}\.[\w-]{2,}\.[\w.-]*)`)},            // a JWT
	{"hooks.slack.com/", pattern(`hooks\.slack\.com/\w+/([\w/-]{8,})`)}, // a webhook whose path is its password
	{"/api/webhooks/", pattern(`/api/webhooks/\d+/([\w-]{8,})`)},
	{"$2", pattern(`(\$2[abxy]\$\d\d\$[\w./]{53})`)}, // a bcrypt hash, from which a password can be guessed
	{"PRIVATE KEY", pattern(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|$))`)},
}

// The words that the rules go by. A name is compared in lower case, and without its separators.
var (
	// passwordEndings end the name of a credential that may be only digits, and keyEndings that of any other.
	passwordEndings = strings.Fields(`password passwd passphrase passcode requirepass masterauth pwd`)
	keyEndings      = strings.Fields(`token secret credential dsn connectionstring authorization apikey appkey
		privatekey privkey secretkey secretkeybase accesskey accountkey adminkey authkey clientkey encryptionkey hmackey
		licensekey masterkey routingkey sessionkey sharedkey signingkey subscriptionkey writekey`)
	// shortEndings count only as a word of their own, since they also end words such as bypass.
	shortEndings = strings.Fields(`pass pw psk salt`)
	// leadingWords also name a credential when others follow, as in PASSWORD_PROD.
	leadingWords = strings.Fields(`password passwd passphrase apikey token`)
	// stems are such that each of the words above has one.
	stems = strings.Fields(`pass pw psk salt token secret cred dsn connection auth key`)
	// fillers say nothing at the end of a name.
	fillers = strings.Fields(`value data string text plain plaintext raw base b hex pem json hash`)
	// descriptions end the name of something that is about a credential, and is none.
	descriptions = strings.Fields(`age algorithm annotation arn attribute audience auth bucket cache claim class cmd
		command config count dir directory duration enabled encoding encryption endpoint env expiration expiry field
		file filename format from header host id interval issuer key kind label length lifetime limit location manager
		method mode name namespace param parameter path pattern period policy prefix prompt provider ref reference regex
		review role scope second secret selector server service size source store strategy template time timeout ttl
		type uri url user username var version volume`)
	// secretContents come before "secret" in the name of a field that names a Secret, as in --tls-secret.
	secretContents = strings.Fields(`admin auth ca cert certificate certs config configuration credential credentials
		creds default env existing from k8s key kubeconfig kubernetes license password pull registry root source ssh ssl
		target tls user`)
	// besideKeyNames are the fields beside which secretKey names a key of a Secret.
	besideKeyNames = strings.Fields(`remoteRef secretName existingSecret`)
	// publicWords mark the name of a field whose value may look random, and is no credential.
	publicWords = strings.Fields(`image digest checksum hash sha fingerprint thumbprint integrity public pubkey cabundle
		uid`)
	// tokenPrefixes start the tokens of well-known services.
	tokenPrefixes = strings.Fields(`AKIA ASIA AIza GOCSPX- ya29. ghp_ gho_ ghr_ ghs_ ghu_ github_pat_ glpat- gldt- glrt-
		glsa_ glc_ xoxa- xoxb- xoxp- xoxr- xoxs- xapp- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sk-ant- sk-proj- SG.
		npm_ pypi- dckr_pat_ dop_v1_ hvs. hvb. hf_ shpat_ tskey- AGE-SECRET-KEY-`)
	// nonValues switch a credential on or off.
	nonValues = strings.Fields(`true false yes no on off null nil none ~ enabled disabled required optional auto`)
)

// schemaField holds a CRD's schema, which names credentials and has none.
const schemaField = "openAPIV3Schema"

func byRules(f field) []Span {
	f.text = strings.TrimSuffix(f.text, ChangedInCluster) // The rules would read that note as part of the value.
	var spans []Span
	for _, r := range f.rules {
		if strings.Contains(f.text, r.hint) {
			spans = append(spans, r.find(f)...)
		}
	}
	if len(spans) == 0 {
		return nil
	}
	return withoutReferences(f.text, merged(spans))
}

// pattern makes a rule of an expression whose first group is the credential.
func pattern(expression string) func(field) []Span {
	compiled := regexp.MustCompile(expression)
	return func(f field) (spans []Span) {
		for _, match := range compiled.FindAllStringSubmatchIndex(withPlainReferences(f.text), -1) {
			if span := (Span{match[2], match[3]}); !variable.MatchString(span.of(f.text)) {
				spans = append(spans, span)
			}
		}
		return spans
	}
}
