package lifetime

import (
	"errors"
	"slices"

	"github.com/vmsched/vmsched/internal/finite"
	"github.com/vmsched/vmsched/internal/safetensors"
)

// The tensors of a model in a policy file. A line of the first is a row of the regression that has learned
// something: its number, its weights and their sums of squares.
const (
	rowsTensor  = "lifetimes.regression"
	tableTensor = "lifetimes.table"
	lineWidth   = 1 + 2*regressedStages
)

// Store adds the model to the tensors of a file.
func (m *Model) Store(tensors map[string]safetensors.Tensor) {
	var lines, counts []float32
	for number, r := range &m.rows {
		if r != (row{}) {
			lines = append(lines, float32(number))
			lines = append(lines, r.weights[:]...)
			lines = append(lines, r.squares[:]...)
		}
	}
	for _, class := range &m.table {
		for _, stage := range class {
			counts = append(counts, stage.began, stage.outlived)
		}
	}
	tensors[rowsTensor] = safetensors.Floats(lines, len(lines)/lineWidth, lineWidth)
	tensors[tableTensor] = safetensors.Floats(counts, Classes, stages, 2)
}

// UpgradeFormat2 rewrites the tensors of a policy file of format 2 for Restore. Its classes were cut along
// one number, so each of today's takes over the life table of the class that its middle fell in.
func UpgradeFormat2(tensors map[string]safetensors.Tensor) error {
	const oldClasses, width = 9, 2 * stages
	oldLimits, old := []float32{0.015, 0.03, 0.06, 0.12, 0.22, 0.4, 0.65}, make([]float32, oldClasses*width)
	if err := tensors[tableTensor].CopyFloats(old, oldClasses, stages, 2); err != nil {
		return err
	}
	var counts []float32
	for _, days := range [len(daysLimits) + 1]float32{0.004, 0.015, 0.045, 0.12, 0.3, 0.7} {
		for _, hoursOnly := range [len(hoursLimits) + 1]float32{0.05, 0.25, 0.55} {
			class, _ := slices.BinarySearch(oldLimits, days+0.45*hoursOnly)
			counts = append(counts, old[class*width:][:width]...)
		}
	}
	tensors[tableTensor] = safetensors.Floats(append(counts, old[len(old)-width:]...), Classes, stages, 2)
	return nil
}

// Restore is the reverse of Store.
func Restore(tensors map[string]safetensors.Tensor) (*Model, error) {
	const floatSize = 4
	stored := len(tensors[rowsTensor].Data) / floatSize / lineWidth
	lines, counts := make([]float32, stored*lineWidth), make([]float32, Classes*stages*2)
	if err := errors.Join(
		tensors[rowsTensor].CopyFloats(lines, stored, lineWidth),
		tensors[tableTensor].CopyFloats(counts, Classes, stages, 2),
	); err != nil {
		return nil, err
	}
	if !finite.All(lines) || !finite.All(counts) {
		return nil, errors.New("a number is NaN or infinite")
	}
	m := new(Model)
	for line := range slices.Chunk(lines, lineWidth) {
		weights, squares := line[1:][:regressedStages], line[1+regressedStages:]
		if line[0] < 0 || line[0] >= float32(len(m.rows)) || slices.Min(squares) < 0 {
			return nil, errors.New("a row of the regression is out of range")
		}
		m.rows[int(line[0])] = row{[regressedStages]float32(weights), [regressedStages]float32(squares)}
	}
	for i := range Classes * stages {
		stage := &m.table[i/stages][i%stages]
		stage.began, stage.outlived = counts[2*i], counts[2*i+1]
		if stage.outlived < 0 || stage.outlived > stage.began {
			return nil, errors.New("more VMs outlive a stage than begin it")
		}
	}
	return m, nil
}
