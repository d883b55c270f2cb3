package sheet_test

import (
	"fmt"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

func Example() {
	s := sheet.NewReader("hosts.csv", strings.NewReader("Our hosts\n\nName;Power\nsmall;87,5\nlarge;lots\n"))
	if err := s.Header("name", "watts|power"); err != nil {
		fmt.Println(err)
		return
	}
	name, watts := s.Column("name"), s.Column("watts|power")
	for s.Next() {
		fmt.Println(s.Text(name), s.Float(watts))
	}
	fmt.Println(s.Err())
	// Output:
	// small 87.5
	// large 0
	// hosts.csv:5: Power: "lots" is not a number
}
