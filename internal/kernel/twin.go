package kernel

import "math"

var twin = routines{
	name:      "go",
	products:  []productRoutine{productGo},
	transpose: transposeGo,
	run:       runGo,
	mapRows:   mapRowsGo,
	rowSums:   rowSumsGo,
	average:   averageGo,
	adam:      adamGo,
}

// productGo sets Lanes columns of c to a·b + bias, modified by mode. bias may be nil.
func productGo(c, a, b, bias []float32, rows, depth, cStride, aRowStep, aColStep, bStride, mode int) {
	for i := range rows {
		for j := 0; j < Lanes; j += 4 {
			out := (*[4]float32)(c[i*cStride+j:])
			var s0, s1, s2, s3 float32
			if mode == accumulate {
				s0, s1, s2, s3 = out[0], out[1], out[2], out[3]
			} else if bias != nil {
				s0, s1, s2, s3 = bias[i], bias[i], bias[i], bias[i]
			}
			for k := range depth {
				factor, in := a[i*aRowStep+k*aColStep], (*[4]float32)(b[k*bStride+j:])
				s0 += factor * in[0]
				s1 += factor * in[1]
				s2 += factor * in[2]
				s3 += factor * in[3]
			}
			for lane, s := range [4]float32{s0, s1, s2, s3} {
				out[lane] = finish(s, out[lane], mode)
			}
		}
	}
}

// finish returns what a product stores in place of old.
func finish(sum, old float32, mode int) float32 {
	switch mode {
	case rectify:
		return max(sum, 0)
	case gate:
		return Keep.of(sum, old)
	}
	return sum
}

var pairTwin = pairRoutines{products: []productRoutine{pairProductGo}, pair: pairGo}

// pairProductGo is productGo for an a and a b that hold pairs.
func pairProductGo(c, a, b, bias []float32, rows, depth, cStride, aRowStep, aColStep, bStride, mode int) {
	for i := range rows {
		out := c[i*cStride:][:Lanes]
		for j, old := range out {
			var sum float32
			if mode == accumulate {
				sum = old
			} else if bias != nil {
				sum = bias[i]
			}
			for k := range depth {
				aLow, aHigh := unpair(a[i*aRowStep+k*aColStep])
				bLow, bHigh := unpair(b[k*bStride+j])
				sum += aHigh * bHigh
				sum += aLow * bLow
			}
			out[j] = finish(sum, old, mode)
		}
	}
}

// pairGo sets Lanes columns of dst to pairs of entries of low and high. It
// reads column j only if bit j of the mask is set, and takes 0 otherwise.
func pairGo(dst, low, high []float32, rows, dstStride, srcStride, lowMask, highMask int) {
	for i := range rows {
		for j := range Lanes {
			var bits uint32
			if lowMask>>j&1 != 0 {
				bits = bfloat16(low[i*srcStride+j])
			}
			if highMask>>j&1 != 0 {
				bits |= bfloat16(high[i*srcStride+j]) << 16
			}
			dst[i*dstStride+j] = math.Float32frombits(bits)
		}
	}
}

// bfloat16 returns the upper 16 bits of x, rounded to the nearest, and to the even one in a tie.
func bfloat16(x float32) uint32 {
	const quiet = 0x40 // keeps a NaN from turning into an infinity
	bits := math.Float32bits(x)
	if math.IsNaN(float64(x)) {
		return bits>>16 | quiet
	}
	odd := bits >> 16 & 1
	return (bits + 0x7FFF + odd) >> 16
}

func unpair(pair float32) (low, high float32) {
	bits := math.Float32bits(pair)
	return math.Float32frombits(bits << 16), math.Float32frombits(bits &^ 0xFFFF)
}

// transposeGo makes column j of dst from record picks[j] of src, or from
// record j if picks is nil. The assembly needs a width of 4 or more.
func transposeGo(dst, src []float32, picks []int32, count, width, dstStride, srcStride int) {
	for j := range count {
		record := j
		if picks != nil {
			record = int(picks[j])
		}
		for i, x := range src[record*srcStride:][:width] {
			dst[i*dstStride+j] = x
		}
	}
}

// runGo stops at an invalid instruction and returns how many it left undone.
func runGo(program []Instruction, data []float32, rows, cols, stride int) int {
	for done, in := range program {
		if in.Op >= Floor {
			in.B = in.A
		}
		if in.Op > Log || min(in.Dst, in.A, in.B) < 0 || int(max(in.Dst, in.A, in.B)) >= rows {
			return len(program) - done
		}
		mapRowsGo(data[int(in.Dst)*stride:], data[int(in.A)*stride:], data[int(in.B)*stride:], int(in.Op), 1, cols, 0, 0, 0, 0)
	}
	return 0
}

// mapRowsGo applies op row after row. If b is nil, scalar stands in for it.
func mapRowsGo(dst, a, b []float32, op, rows, cols, dstStride, aStride, bStride int, scalar float32) {
	for i := range rows {
		for j := range cols {
			if b != nil {
				scalar = b[i*bStride+j]
			}
			dst[i*dstStride+j] = Op(op).of(a[i*aStride+j], scalar)
		}
	}
}

func (op Op) of(a, b float32) float32 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Min:
		return either(b < a, b, a)
	case Max:
		return either(b > a, b, a)
	case Less:
		return either(a < b, 1, 0)
	case Keep:
		return either(b > 0, a, 0)
	case Floor:
		return float32(math.Floor(float64(a)))
	case Exp:
		return either(a <= -88, 0, float32(math.Exp(float64(a))))
	default:
		return float32(math.Log(float64(a)))
	}
}

func either(first bool, a, b float32) float32 {
	if first {
		return a
	}
	return b
}

// rowSumsGo adds the sum of row i of src to dst[i].
func rowSumsGo(dst, src []float32, cols, stride int) {
	for i := range dst {
		var total float32
		for _, x := range src[i*stride:][:cols] {
			total += x
		}
		dst[i] += total
	}
}

// averageGo sets dst to scale times the sum of src's rows and returns dst's sum of squares.
func averageGo(dst, src []float32, rows, stride int, scale float32) float32 {
	var squares float32
	for j := range dst {
		var total float32
		for i := range rows {
			total += src[i*stride+j]
		}
		dst[j] = total * scale
		squares += dst[j] * dst[j]
	}
	return squares
}

// adamGo takes a step of Adam. Moments never come nearer to 0 than tiny, short of being 0.
func adamGo(params, means, squares, gradients []float32, scale, beta1, beta2, rate, epsilon, tiny float32) {
	for i := range params {
		g := gradients[i] * scale
		mean := g + (means[i]-g)*beta1
		means[i] = either(max(mean, -mean) > tiny, mean, 0)
		squares[i] = max(g*g+(squares[i]-g*g)*beta2, tiny)
		params[i] -= means[i] * rate / (float32(math.Sqrt(float64(squares[i]))) + epsilon)
	}
}
