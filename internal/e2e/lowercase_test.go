package e2e

import . "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"

// The tests of saved states still call the harness by these names. New tests use the harness's own.

var (
	must, readFile, ownCluster, at = Must, ReadFile, OwnCluster, At
	doc, docs, configMap           = Doc, Docs, ConfigMap
	encoded, timeouts              = Encoded, Timeouts
)

type output struct{ Output }

func (o output) says(phrases ...string) output { return output{o.Says(phrases...)} }
func (o output) lacks(phrases ...string)       { o.Lacks(phrases...) }

func (s *scene) run(args ...string) output   { return output{s.Run(args...)} }
func (s *scene) fails(args ...string) output { return output{s.Fails(args...)} }
func (s *scene) apply(args ...string) output { return output{s.Apply(args...)} }
func (s *scene) settled() output             { return output{s.Settled()} }
func (s *scene) destroy()                    { s.Destroy() }

func (s *scene) bundle(body string, arguments ...string) { s.Bundle(body, arguments...) }
func (s *scene) write(name, content string)              { s.WriteFile(name, content) }
func (s *scene) stateText() string                       { return s.StateText() }
func (s *scene) private() string                         { return s.Private() }

func (s *scene) kubectl(stdin string, args ...string) string { return s.Kubectl(stdin, args...) }
func (s *scene) create(collection, body string)              { s.Create(collection, body) }
func (s *scene) patch(reference, patch string)               { s.Patch(reference, patch) }
func (s *scene) uid(reference string) string                 { return s.UID(reference) }
func (s *scene) remove(reference string)                     { s.Remove(reference) }
func (s *scene) exist(references ...string)                  { s.Exist(references...) }
func (s *scene) absent(references ...string)                 { s.Absent(references...) }
func (s *scene) expect(reference, path string, want any)     { s.Expect(reference, path, want) }
