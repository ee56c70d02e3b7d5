// Package pages reads the README and the pages in docs, for the checks of their links and their HCL.
package pages

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// Page is a Markdown file, divided into its fenced code blocks and the rest.
type Page struct {
	// Path is from the top of the checkout, with slashes.
	Path string
	// Prose has an element for each line of the file. Those of code blocks are empty.
	Prose  []string
	Blocks []Block
}

// Block is a fenced code block.
type Block struct {
	Page string
	// Line is the number of the first line of Code in the page.
	Line     int
	Language string
	Code     string
}

// Read returns the README, the changelog and every page in docs.
func Read(checkout fs.FS) ([]Page, error) {
	names := []string{"README.md", "CHANGELOG.md"}
	err := fs.WalkDir(checkout, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var pages []Page
	for _, name := range names {
		text, err := fs.ReadFile(checkout, name)
		if err != nil {
			return nil, err
		}
		pages = append(pages, Parse(name, string(text)))
	}
	return pages, nil
}

// openingFence matches the indentation (as in a list or a quotation), the fence and the language.
var openingFence = regexp.MustCompile("^([ \t>]*)(```+|~~~+) *([^ `]*)[^`]*$")

// Parse divides a page. A block that is never closed runs to the end, as it does when it is rendered.
func Parse(name, text string) Page {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	page := Page{Path: name, Prose: make([]string, len(lines))}
	for i := 0; i < len(lines); i++ {
		opening := openingFence.FindStringSubmatch(lines[i])
		if opening == nil {
			page.Prose[i] = lines[i]
			continue
		}
		indent, fence := opening[1], opening[2]
		block := Block{Page: name, Line: i + 2, Language: strings.ToLower(opening[3])}
		for i++; i < len(lines) && !closes(fence, lines[i]); i++ {
			code, _ := strings.CutPrefix(lines[i], indent)
			if code == strings.TrimSpace(indent) { // an empty line of a quotation
				code = ""
			}
			block.Code += code + "\n"
		}
		page.Blocks = append(page.Blocks, block)
	}
	return page
}

func closes(fence, line string) bool {
	line = strings.Trim(line, " \t>")
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}
