package pages

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// markdown lets a test write ' for a backquote.
func markdown(text string) string { return strings.ReplaceAll(text, "'", "`") }

func expectError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Errorf("%q: got the error %v, want %q", input, err, want)
	}
}

func TestCheckLinks(t *testing.T) {
	const other = "# Title\n## 1. What's 'keep_it', [then](../index.md)?\n## Title\n<a id=\"own\"></a>\n" +
		"'''\n# Comment\n'''\n"
	for text, want := range map[string]string{
		"[a](other.md) [b](../index.md) [c](https://example.com/x#y)": "",
		"[a](other.md#1-whats-keep_it-then) [b](other.md#title-1)":    "",
		"# Here\n[a](#here) [b](other.md#own \"title\")":              "",
		"'a[0](b)'\n'''\n[a](missing.md)\n'''":                        "",

		"\n[a](other.md) ['b'](missing.md)": "docs/guides/page.md:2: the link to missing.md leads to no file",
		"[a]: missing.md":                   "leads to no file",
		`<img src="missing.png">`:           "leads to no file",
		"[a](other.md#title-2)":             "names no heading of docs/guides/other.md",
		"[a](other.md#comment)":             "names no heading",
		"[a](#title)":                       "names no heading of docs/guides/page.md",
		"[a](../../README.md)":              "leaves docs/",
		"[a](../../docs/index.md)":          "leaves docs/",
		"[a](/docs/index.md)":               "starts with a slash",
	} {
		expectError(t, text, CheckLinks(fstest.MapFS{
			"README.md":            {Data: []byte("[a](Makefile) [b](docs) [c](docs/guides/other.md#title)")},
			"CHANGELOG.md":         {},
			"Makefile":             {},
			"docs/index.md":        {},
			"docs/guides/other.md": {Data: []byte(markdown(other))},
			"docs/guides/page.md":  {Data: []byte(markdown(text))},
		}), want)
	}
}

func TestHCLIsFoundInEveryKindOfFence(t *testing.T) {
	page := Parse("page.md", markdown("'''hcl\na\n'''\n- item\n  ~~~Terraform\n  b\n    c\n  ~~~\n"+
		"> ''''tf title\n> '''\n>\n> ''''\n'''shell\nd\n'''\n'''hcl\r\ne"))
	want := []Block{
		{"page.md", 2, "hcl", "a\n"},
		{"page.md", 6, "terraform", "b\n  c\n"},
		{"page.md", 10, "tf", "```\n\n"},
		{"page.md", 17, "hcl", "e\n"},
	}
	if got, err := HCL([]Page{page}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestUnmarkedHCLIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"'''\n  # a.b will be updated\n  ~ resource \"a\" \"b\" {\n'''": "",
		"'''shell\nterraform plan\n'''":                                 "",
		"'''text\nsplit(body string) map of string\n'''":                "",

		"'''\n# A comment\nkeep = [\"*\"]\n'''":       "page.md:2: this looks like HCL",
		"'''text\nwait_for {\n}\n'''":                 "page.md:2",
		"'''hlc\nresource \"a\" \"b\" {\n}\n'''":      "page.md:2",
		"Indented:\n\n    provider \"kubeyaml\" {}\n": "page.md:3",
	} {
		_, err := HCL([]Page{Parse("page.md", markdown(text))})
		expectError(t, text, err, want)
	}
}
