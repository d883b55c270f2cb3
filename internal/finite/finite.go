// Package finite tells ordinary numbers from NaN and the infinities.
package finite

import (
	"math"
	"slices"
)

// Is reports whether x is neither NaN nor infinite.
func Is[T float32 | float64](x T) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }

// All reports whether every value is finite.
func All[T float32 | float64](values []T) bool {
	return !slices.ContainsFunc(values, func(x T) bool { return !Is(x) })
}
