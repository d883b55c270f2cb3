package main

import (
	"fmt"
	"strings"
)

// The modes of a product, as in package kernel.
const (
	accumulate = 1 + iota
	rectify
	gate
)

// products writes the routines for all of the target's strips, and returns their list.
func (p *program) products(multiplyAdd vectorOp) string {
	var names []string
	for _, s := range p.strips {
		names = append(names, p.product(s, multiplyAdd))
	}
	return "[]productRoutine{" + strings.Join(names, ", ") + "}"
}

// product writes the routine for one strip of a matrix product. Every entry
// is one chain of multiplyAdd in order of depth, whatever the tiling.
func (p *program) product(s strip, multiplyAdd vectorOp) string {
	name := p.routine(fmt.Sprintf("product%d", s.vectors*p.width), 0, "",
		"c []float32", "a []float32", "b []float32", "bias []float32",
		"rows int", "depth int", "cStride int", "aRowStep int", "aColStep int", "bStride int", "mode int")
	p.loadInt(cRow, p.arg("c_base"))
	p.loadInt(aRow, p.arg("a_base"))
	p.loadInt(biasRow, p.arg("bias_base"))
	p.loadInt(rowsLeft, p.arg("rows"))
	p.loadBytes(aRowStep, "aRowStep")
	p.loadBytes(aColStep, "aColStep")
	p.loadBytes(bStride, "bStride")
	p.address(aRowStep3, mem{base: aRowStep, index: aRowStep, shift: 1})
	for _, height := range s.heights {
		b := block{p, height, s.vectors}
		p.unless(rowsLeft, less, height, func() {
			p.repeat(func() {
				b.begin()
				b.multiply(multiplyAdd)
				b.finish()
			}, rowsLeft, atLeast, height)
		})
	}
	p.ret()
	return name
}

// The integer registers of a product.
const (
	cRow reg = 1 + iota
	aRow
	biasRow
	rowsLeft
	aRowStep
	aRowStep3
	aColStep
	bStride
	counter
	cursor
	aQuads // up to four registers, each pointing at four rows of a
)

// A block is the part of c that is held in registers.
type block struct {
	*program
	height, vectors int
}

func (b block) entry(row, v int) vec { return vec(row*b.vectors + v) }

func (b block) spare(i int) vec { return b.entry(b.height, i) }

// each visits the block's registers.
func (b block) each(visit func(entry vec)) {
	for entry := range b.spare(0) {
		visit(entry)
	}
}

// eachInC visits the block's registers with their places in c, and leaves
// cursor at the row below.
func (b block) eachInC(visit func(entry vec, place mem)) {
	b.loadBytes(counter, "cStride")
	b.integer(move, cursor, cRow)
	for row := range b.height {
		for v := range b.vectors {
			visit(b.entry(row, v), at(cursor, v*b.vectorBytes()))
		}
		b.integer(add, cursor, counter)
	}
}

func (b block) inMode(mode int, body func()) {
	b.loadInt(counter, b.arg("mode"))
	b.unless(counter, notEqual, mode, body)
}

// begin starts the block from c, the bias or zero.
func (b block) begin() {
	begun := b.newLabel()
	b.inMode(accumulate, func() {
		b.eachInC(b.load)
		b.jump(begun)
	})
	b.unless(biasRow, equal, 0, func() {
		b.each(func(entry vec) { b.broadcast(entry, at(biasRow, 4*(int(entry)/b.vectors))) })
		b.integer(add, biasRow, 4*b.height)
		b.jump(begun)
	})
	b.each(b.zero)
	b.mark(begun)
}

func (b block) multiply(multiplyAdd vectorOp) {
	quads := reg(b.height+3) / 4
	b.integer(move, aQuads, aRow)
	for q := aQuads + 1; q < aQuads+quads; q++ {
		b.address(q, mem{base: q - 1, index: aRowStep, shift: 2})
	}
	b.loadInt(cursor, b.arg("b_base"))
	b.loadInt(counter, b.arg("depth"))
	b.emit("PCALIGN $32")
	b.countDown(counter, func() {
		for v := range b.vectors {
			b.load(b.spare(v), at(cursor, v*b.vectorBytes()))
		}
		for row := range b.height {
			place := []mem{{}, {index: aRowStep}, {index: aRowStep, shift: 1}, {index: aRowStep3}}[row%4]
			place.base = aQuads + reg(row/4)
			factor := b.spare(b.vectors + row%2)
			b.broadcast(factor, place)
			for v := range b.vectors {
				b.binary(multiplyAdd, b.entry(row, v), factor, b.spare(v))
			}
		}
		for q := range quads {
			b.integer(add, aQuads+q, aColStep)
		}
		b.integer(add, cursor, bStride)
	})
}

// finish stores the block and moves on to the next rows.
func (b block) finish() {
	zero, old := b.spare(0), b.spare(1)
	b.zero(zero)
	b.inMode(rectify, func() {
		b.each(func(entry vec) { b.binary(fmax, entry, zero, entry) })
	})
	b.inMode(gate, func() {
		b.eachInC(func(entry vec, place mem) {
			b.load(old, place)
			b.keepLess(entry, entry, zero, old, old)
		})
	})
	b.eachInC(func(entry vec, place mem) { b.store(place, entry) })
	b.integer(move, cRow, cursor)
	b.integer(move, counter, b.height)
	b.integer(subtract, rowsLeft, counter)
	b.integer(multiply, counter, aRowStep)
	b.integer(add, aRow, counter)
}
