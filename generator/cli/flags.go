package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return errors.New(diag.Suggest(word, c.words))
	}
	*c.value = word
	return nil
}

// addChoice adds a flag whose words the shell completes. Its default is what
// value holds.
func addChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	flags := cmd.Flags()
	if cmd.HasSubCommands() {
		flags = cmd.PersistentFlags()
	}
	flags.Var(choice{value, words}, name, usage)
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// addFormat adds --format, whose default is the first word.
func addFormat(cmd *cobra.Command, format *string, words ...string) {
	*format = words[0]
	addChoice(cmd, format, "format", "the form of the output", words...)
}

func addTags(cmd *cobra.Command, tags *[]string) {
	cmd.Flags().StringSliceVar(tags, "tags", nil, "build tags for reading Go code, separated by commas")
}

// folders completes an argument that names a folder.
var folders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
