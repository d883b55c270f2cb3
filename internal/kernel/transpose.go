package kernel

import "fmt"

// Gather resizes dst to width x len(picks) and makes column j from record
// picks[j], which is records[picks[j]*width:][:width].
func Gather(dst *Matrix, records []float32, width int, picks []int32) {
	dst.Resize(width, len(picks))
	if dst.empty() {
		return
	}
	count := len(records) / width
	for _, pick := range picks {
		if uint(pick) >= uint(count) {
			panic(fmt.Sprintf("kernel: record %d picked of %d", pick, count))
		}
	}
	transpose(dst.span(), records, picks, len(picks), width, dst.Stride, width)
}

// Records is the reverse of Gather: column j goes to dst[j*src.Rows:][:src.Rows].
func Records(dst []float32, src *Matrix) {
	if src.empty() {
		return
	}
	_ = dst[src.Rows*src.Cols-1]
	// The assembly spills past each record into what it writes later, so the
	// last records, whose spill would leave dst, are left to the twin.
	spill := padded(src.Rows) - src.Rows
	safe := max(0, src.Cols-(spill+src.Rows-1)/src.Rows)
	data := src.span()
	transpose(dst, data, nil, src.Rows, safe, src.Rows, src.Stride)
	transposeGo(dst[safe*src.Rows:], data[safe:], nil, src.Rows, src.Cols-safe, src.Rows, src.Stride)
}

// Transpose resizes dst and sets it to the transpose of src.
func Transpose(dst, src *Matrix) {
	dst.Resize(src.Cols, src.Rows)
	if !dst.empty() {
		transpose(dst.span(), src.span(), nil, src.Rows, src.Cols, dst.Stride, src.Stride)
	}
}

func transpose(dst, src []float32, picks []int32, count, width, dstStride, srcStride int) {
	routine := active.transpose
	if width < 4 {
		routine = transposeGo
	}
	routine(dst, src, picks, count, width, dstStride, srcStride)
}
