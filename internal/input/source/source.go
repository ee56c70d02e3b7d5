// Package source turns a bundle's source blocks into named texts: those of files, URLs and kustomizations.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/archive"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
)

// No error of this package points at its block, since Terraform would print the source of a URL.
var unreadable = report.Topic{
	Summary: "Cannot read a source",
	Advice:  "Nothing was changed. To destroy the bundle without its sources, run destroy with -refresh=false.",
}

// Block is a source block. It has a Path or a URL.
type Block struct{ Path, URL, SHA256 string }

// Load returns an archive for each block. stored holds those of the prior state, in any order. It reuses one of them
// if the files are unchanged, or if it has the block's URL and digest, which is then not fetched.
func Load(ctx context.Context, blocks []Block, stored []archive.Archive) ([]archive.Archive, error) {
	archives, errs, room := make([]archive.Archive, len(blocks)), []error{}, yamltext.MaxBytes
	for i, block := range blocks {
		var err error
		if block.URL != "" {
			archives[i], err = loadURL(ctx, block, stored)
		} else {
			archives[i], err = loadPath(block.Path, stored)
		}
		if err != nil {
			errs = append(errs, unreadable.Errorf("%w", err))
		}
		for _, entry := range archives[i].Index {
			room -= entry.Size
			if room < 0 {
				return nil, unreadable.Errorf("%w", tooLarge(entry.Name))
			}
		}
	}
	return archives, errors.Join(errs...)
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: with it, the sources come to more than 32 MiB, which is the limit; "+
		"divide them among several bundles", name)
}

const maxRedirects = 10

var client = &http.Client{Timeout: 2 * time.Minute, CheckRedirect: checkRedirect}

// checkRedirect takes out the Referer, in which net/http would tell the next server the last URL and its token.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	return nil
}

// NameOf returns a URL as messages show it: without its credentials, query and fragment.
func NameOf(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") { // err quotes the whole text
		return "", errors.New("it is not an http:// or https:// URL; for a local file, use path. " +
			"In a password, write characters such as / and # percent-encoded")
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String(), nil
}

func loadURL(ctx context.Context, block Block, stored []archive.Archive) (archive.Archive, error) {
	name, err := NameOf(block.URL)
	if err != nil {
		return archive.Archive{}, err
	}
	// A new address is fetched even under a known digest, or an upgrade that forgot its sha256 would change nothing.
	for _, a := range stored {
		if len(a.Index) == 1 && a.Index[0].Name == name && strings.EqualFold(a.Index[0].SHA256, block.SHA256) {
			return a, nil
		}
	}

	text, err := fetch(ctx, block.URL)
	if err != nil {
		return archive.Archive{}, fmt.Errorf("%s: %s", name, withoutURLs(err))
	}
	file := archive.File{Name: name, Text: text}
	if err := verify(file.Entry(), block.SHA256); err != nil {
		return archive.Archive{}, err
	}
	return archive.Pack([]archive.File{file}), nil
}

func verify(fetched archive.Entry, digest string) error {
	switch {
	case fetched.Size > yamltext.MaxBytes:
		return tooLarge(fetched.Name)
	case digest == "":
		return fmt.Errorf("%s: a url needs its sha256. If you trust what it serves now, add%s    sha256 = %q",
			fetched.Name, report.Break, fetched.SHA256)
	case !strings.EqualFold(digest, fetched.SHA256):
		return fmt.Errorf("%s: what it serves does not have the sha256 of its source block. "+
			"If you trust what it serves now, write%s    sha256 = %q", fetched.Name, report.Break, fetched.SHA256)
	default:
		return nil
	}
}

// fetch reads at most one byte more than the limit.
func fetch(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %d %s; check the url",
			response.StatusCode, http.StatusText(response.StatusCode))
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, yamltext.MaxBytes+1))
	return string(text), err
}

// withoutURLs returns an error's cause, up to its first quotation. net/http puts the request's URL before the cause,
// and quotes any part of an answer that it cannot parse, such as a Location that repeats the token.
func withoutURLs(err error) string {
	if failure, is := errors.AsType[*url.Error](err); is {
		err = failure.Err
	}
	cause, _, _ := strings.Cut(err.Error(), `"`)
	return strings.TrimRight(cause, ": ")
}
