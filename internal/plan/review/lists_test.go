package review

import "testing"

func TestLists(t *testing.T) {
	container := func(fields string) string { return "containers: [{name: app, " + fields + "}]" }
	for _, c := range []struct{ name, before, after, want string }{
		{"the first container goes",
			"containers: [{name: proxy, image: p}, {name: app, image: a1, args: [-a, -b]}]",
			"containers: [{name: app, image: a2, args: [-b, -c], tty: true}]", `
			  containers[name=proxy]: removed (image "p")
			  containers[name=app].args: loses "-a"; gains "-c"
			  containers[name=app].image: "a1" -> "a2"
			  containers[name=app].tty: added (true)`},
		{"only the list that misleads", container("image: a1, env: [{name: B, value: b}]"),
			container("image: a2, env: [{name: A, value: a}, {name: B, value: c}]"), `
			  containers[name=app].env[name=A]: added ({"value":"a"})
			  containers[name=app].env[name=B].value: "b" -> "c"`},
		{"ports without names", container("ports: [{containerPort: 80}, {containerPort: 443}]"),
			container("ports: [{containerPort: 443}]"), "\n  containers[name=app].ports[containerPort=80]: removed"},
		{"a volume that is mounted twice",
			container("volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}]"),
			container("volumeMounts: [{name: v, mountPath: /b}]"),
			"\n" + `  containers[name=app].volumeMounts[mountPath=/a]: removed ({"name":"v"})`},
		{"reordered", "initContainers: [{name: a}, {name: b}]", "initContainers: [{name: b}, {name: a}]",
			"\n" + `  initContainers: reordered, ["a","b"] -> ["b","a"]`},
		{"changed in place", container("image: a1"), container("image: a2"), ""},
		{"appended", "volumes: [{name: a}]", "volumes: [{name: a}, {name: b}]", ""},
		{"the last one goes", "volumes: [{name: a}, {name: b}]", "volumes: [{name: a}]", ""},
		{"names that repeat", "volumes: [{name: a}, {name: a}, {name: b}]", "volumes: [{name: b}]", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want != "" {
				c.want = "Deployment.apps/web" + c.want
			}
			expect(t, Lists(update(t, pod(c.before), pod(c.after))).String(), c.want)
		})
	}
}
