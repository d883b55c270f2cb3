package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A program collects the routines of one target.
type program struct {
	target
	machine
	text, stubs strings.Builder
	constants   []uint32
	arguments   map[string]int // offsets in the current routine
	labels      int
}

func (p *program) emit(format string, args ...any) {
	fmt.Fprintf(&p.text, "\t"+format+"\n", args...)
}

// vectorBytes is the size of a vector register.
func (p *program) vectorBytes() int { return 4 * p.width }

// routine begins a function and returns its name. Parameters are written as
// "name type"; result is a type, or empty.
func (p *program) routine(name string, frame int, result string, parameters ...string) string {
	name += strings.ToUpper(p.name)
	fmt.Fprintf(&p.stubs, "//go:noescape\nfunc %s(%s) %s\n\n", name, strings.Join(parameters, ", "), result)
	p.arguments, p.labels = map[string]int{}, 0
	end := 0
	place := func(name string, size, alignment int) {
		p.arguments[name] = (end + alignment - 1) / alignment * alignment
		end = p.arguments[name] + size
	}
	sizes := map[string]int{"int": 8, "float32": 4}
	for _, parameter := range parameters {
		if name, kind, _ := strings.Cut(parameter, " "); sizes[kind] > 0 {
			place(name, sizes[kind], sizes[kind])
		} else {
			place(name+"_base", 8, 8)
			place(name+"_len", 16, 8)
		}
	}
	if result != "" {
		place("ret", sizes[result], 8)
	}
	fmt.Fprintf(&p.text, "\nTEXT ·%s(SB), NOSPLIT, $%d-%d\n", name, frame, end)
	return name
}

// arg is where an argument lies. A slice x has the parts x_base and x_len.
func (p *program) arg(name string) mem {
	offset, ok := p.arguments[name]
	if !ok {
		panic("no argument " + name)
	}
	return mem{symbol: fmt.Sprintf("%s+%d(FP)", name, offset)}
}

// frame is the start of a routine's own stack space of that size.
func frame(size int) mem { return mem{symbol: fmt.Sprintf("frame-%d(SP)", size)} }

// loadBytes loads an argument that counts floats as a number of bytes.
func (p *program) loadBytes(dst reg, name string) {
	p.loadInt(dst, p.arg(name))
	p.integer(shiftLeft, dst, 2)
}

// constant sets every lane of dst to x and returns dst.
func (p *program) constant(dst vec, x float32) vec {
	bits := math.Float32bits(x)
	if !slices.Contains(p.constants, bits) {
		p.constants = append(p.constants, bits)
	}
	p.broadcast(dst, mem{symbol: fmt.Sprintf("constants<>+%d(SB)", 4*slices.Index(p.constants, bits))})
	return dst
}

func (p *program) constantTable() string {
	var table strings.Builder
	for i, bits := range p.constants {
		fmt.Fprintf(&table, "\nDATA constants<>+%d(SB)/4, $0x%08x // %g", 4*i, bits, math.Float32frombits(bits))
	}
	fmt.Fprintf(&table, "\nGLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 4*len(p.constants))
	return table.String()
}

func (p *program) newLabel() string {
	p.labels++
	return fmt.Sprintf("l%d", p.labels)
}

func (p *program) mark(label string) { fmt.Fprintf(&p.text, "%s:\n", label) }

func (p *program) jump(label string) { p.emit("JMP %s", label) }

// unless runs body if the comparison fails.
func (p *program) unless(a reg, c condition, b operand, body func()) {
	skip := p.newLabel()
	p.jumpIf(a, c, b, skip)
	body()
	p.mark(skip)
}

// repeat runs body, and again for as long as the comparison holds.
func (p *program) repeat(body func(), a reg, c condition, b operand) {
	top := p.newLabel()
	p.mark(top)
	body()
	p.jumpIf(a, c, b, top)
}

// countDown runs body n times, at least once, and leaves n at 0.
func (p *program) countDown(n reg, body func()) {
	p.repeat(func() {
		body()
		p.integer(subtract, n, 1)
	}, n, notEqual, 0)
}

// sweep runs body with i at each vector from start, at least once, while below end.
func (p *program) sweep(i reg, start operand, end reg, body func()) {
	p.integer(move, i, start)
	p.repeat(func() {
		body()
		p.integer(add, i, p.vectorBytes())
	}, i, less, end)
}
