package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
)

func TestLongText(t *testing.T) {
	words, json := strings.Repeat("word ", 1000), `{"a":"`+strings.Repeat("x ", 3000)+`","b":1,"c":2,"d":%d}`
	for _, c := range []struct{ name, before, after, want string }{
		{"one line", longFile(), longFile("line 450.", "changed"), `
			  @@ line 448
			    line 448.
			    line 449.
			  - line 450.
			  + changed
			    line 451.
			    line 452.`},
		{"both ends", longFile(), longFile("line 1.\n", "") + "end", `
			  @@ line 1
			  - line 1.
			    line 2.
			    line 3.
			  @@ line 899
			    line 899.
			    line 900.
			  + end`},
		{"a long line", words + "old", words + "new",
			"\n  @@ line 1\n  - ..." + words[len(words)-157:] + "old\n  + ..." + words[len(words)-157:] + "new"},
		{"JSON on one line", fmt.Sprintf(json, 3), fmt.Sprintf(json, 4), `
			  @@ line 3 of the JSON, when indented
			      "b": 1,
			      "c": 2,
			  -   "d": 3
			  +   "d": 4
			    }`},
		{"line endings", longFile(), longFile("\n", "\r\n"), "\n  only line endings change"},
		{"base64", strings.Repeat("QUJD", 2000), strings.Repeat("REVG", 1500),
			"\n  encoded data changes (8000 -> 6000 bytes)"},
		{"short text is Terraform's to show", "a\nb", "a\nc", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want != "" {
				c.want = "ConfigMap/conf: data.file" + c.want
			}
			p := planned(t, applied(t, config(configMap(c.before))), config(configMap(c.after)))
			expect(t, everything(p), c.want)
		})
	}
}

func TestLongTextIsFoundWhereverItIs(t *testing.T) {
	script := func(others, text string) string {
		return pod(fmt.Sprintf("containers: [{name: app, args: [%s, %q]}]", others, text))
	}
	empty := doc("v1", "ConfigMap", "conf", "immutable: false")
	for _, c := range []struct{ name, before, after, want string }{
		{"among arguments that shift", script("-c", longFile()), script("-e, -c", longFile("line 7.", "seven")),
			"containers[name=app].args\n  @@ line 5\n    line 5.\n    line 6.\n  - line 7.\n  + seven"},
		{"grown long", configMap("line 1.\n"), configMap(longFile()), "line 1.\n  + line 2."},
		{"emptied", configMap(longFile()), configMap(""), "long text is removed"},
		{"added", empty, configMap(longFile()), "data\n  long text is added (900 lines)"},
		{"removed", configMap(longFile()), empty, "data\n  long text is removed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := everything(planned(t, applied(t, config(c.before)), config(c.after)))
			if !strings.Contains(got, c.want) {
				t.Errorf("want %q in:\n%s", c.want, got)
			}
		})
	}
}

func TestLongTextIsWhatDiffShowsAsADigest(t *testing.T) {
	for _, size := range []int{longText, longText + 1} {
		text := strings.Repeat("x", size)
		shown := parse(diff.View{}.Show(map[string]any{"text": text}, nil, ""))["text"]
		if isDigest(shown) != isLong(text) {
			t.Errorf("%d bytes: isDigest is %v, and isLong is %v", size, isDigest(shown), isLong(text))
		}
	}
}
