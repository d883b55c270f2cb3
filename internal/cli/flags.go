package cli

import (
	"flag"

	"github.com/vmsched/vmsched/experiment/table"
)

// FormatFlag declares -format.
func FormatFlag(flags *flag.FlagSet) *table.Format {
	format := table.Text
	flags.Var(&format, "format", "the table's `format`: text, markdown, csv, json or latex")
	return &format
}
