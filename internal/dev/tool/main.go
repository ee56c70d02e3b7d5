// Command tool prints the paths of pinned tools, fetching those that are missing.
package main

import (
	"fmt"
	"os"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

func main() {
	for _, name := range os.Args[1:] {
		path, err := tools.Path(name)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}
