package energy

import (
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/sheet"
)

const (
	wattsNames      = "watts|power|power_w"
	throughputNames = "throughput|ops|ssj_ops"
)

var utilizationNames = [trace.Extra]string{"cpu|cpu_percent|cpu_utilization|load", "mem|memory|mem_percent", "gpu|gpu_percent", "disk|disk_percent|disk_utilization"}

// ReadPoints reads a CSV file with the columns cpu, watts and throughput, and any of mem, gpu and
// disk. A column is in per cent if a cell is above 1 or has the sign, and holds shares otherwise.
func ReadPoints(path string) (points []Point, reading trace.Reading, err error) {
	s, err := sheet.Open(path)
	if err != nil {
		return nil, reading, err
	}
	defer s.Close()
	if err := s.Header(utilizationNames[trace.CPU], wattsNames, throughputNames); err != nil {
		return nil, reading, err
	}
	var columns [trace.Extra]sheet.Column
	for r, name := range utilizationNames {
		columns[r] = s.Column(name)
	}
	watts, throughput := s.Column(wattsNames), s.Column(throughputNames)
	uses := make([]string, len(s.Names()))
	for i, c := range append(columns[:], watts, throughput) {
		if c != sheet.Absent {
			uses[c] = append(trace.ResourceNames[:], "watts", "throughput")[i]
		}
	}
	var percent [trace.Extra]bool
	for s.Next() {
		point := Point{Watts: s.Float(watts), Throughput: s.Float(throughput)}
		if err := point.validate(); err != nil {
			s.Fail(sheet.Absent, "%v", err)
		}
		for r, c := range columns {
			if c != sheet.Absent {
				amount, signed := readUtilization(s, c)
				point.Utilization[r], percent[r] = amount, percent[r] || signed || amount > 1
			}
		}
		points = append(points, point)
		if len(points) > maxPoints {
			s.Fail(sheet.Absent, "a profile may have at most %d points", maxPoints)
		}
	}
	for i := range points {
		for r := range percent {
			if percent[r] {
				points[i].Utilization[r] /= 100
			}
		}
	}
	return points, trace.Reading{Name: path, Columns: trace.DescribeColumns(s.Names(), uses)}, s.Err()
}

func readUtilization(s *sheet.Reader, c sheet.Column) (amount float64, signed bool) {
	text, signed := strings.CutSuffix(s.Text(c), "%")
	amount, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	if err != nil || !(amount >= 0 && amount <= 100) {
		s.Fail(c, "%.40q is not a utilisation from 0 to 100%%", s.Text(c))
	}
	return amount, signed
}
