package main

// transpose writes the routine that turns records into columns. It takes a
// vector's worth of records at a time, last ones first, four floats of each
// at a time.
func (p *program) transpose() string {
	const (
		first reg = 1 + iota // of the records in hand
		last
		starts // of the records in hand, in bytes
		srcStride
		dstStride
		picks
		field
		lastField
		from
		to
		record
		i
	)
	frameSize := 8 * p.width
	name := p.routine("transpose", frameSize, "",
		"dst []float32", "src []float32", "picks []int32", "count int", "width int", "dstStride int", "srcStride int")
	p.address(starts, frame(frameSize))
	p.loadInt(picks, p.arg("picks_base"))
	p.loadBytes(srcStride, "srcStride")
	p.loadBytes(dstStride, "dstStride")
	p.loadInt(lastField, p.arg("width"))
	p.integer(subtract, lastField, 4)
	p.loadInt(last, p.arg("count"))
	p.integer(subtract, last, 1)
	p.integer(move, first, last)
	p.integer(and, first, -p.width)

	findRecords := func() {
		p.integer(move, i, 0)
		p.repeat(func() {
			p.address(record, sum(first, i))
			p.unless(last, atLeast, record, func() { p.integer(move, record, last) })
			p.unless(picks, equal, 0, func() { p.loadInt32(record, mem{base: picks, index: record, shift: 2}) })
			p.integer(multiply, record, srcStride)
			p.storeInt(mem{base: starts, index: i, shift: 3}, record)
			p.integer(add, i, 1)
		}, i, less, p.width)
	}
	// Picked records lie anywhere, so those that come after the ones in hand are sent for early,
	// unless the source is small enough to be in the cache.
	prefetchRecords := func() {
		const cacheLine, cachedFloats = 64, 1 << 16
		done := p.newLabel()
		p.jumpIf(picks, equal, 0, done)
		p.jumpIf(first, equal, 0, done)
		p.loadInt(i, p.arg("src_len"))
		p.jumpIf(i, less, cachedFloats, done)
		p.integer(move, i, first)
		p.repeat(func() {
			p.integer(subtract, i, 1)
			p.loadInt32(record, mem{base: picks, index: i, shift: 2})
			p.integer(multiply, record, srcStride)
			p.loadInt(from, p.arg("src_base"))
			p.integer(add, from, record)
			p.address(to, sum(from, srcStride))
			p.integer(subtract, to, 4)
			// Ignoring where lines begin gives every record as many turns, which the processor can foresee.
			p.repeat(func() {
				p.prefetch(at(from, 0))
				p.integer(add, from, cacheLine)
			}, from, less, to)
			p.prefetch(at(to, 0))
			p.address(record, at(i, p.width))
		}, record, notEqual, first)
		p.mark(done)
	}
	moveFourFields := func() {
		p.loadInt(from, p.arg("src_base"))
		p.address(from, mem{base: from, index: field, shift: 2})
		for r := range p.width {
			p.loadInt(record, at(starts, 8*r))
			p.loadQuad(vec(r%4), r/4, sum(from, record))
		}
		p.binary(zipLow, 4, 0, 1)
		p.binary(zipHigh, 5, 0, 1)
		p.binary(zipLow, 6, 2, 3)
		p.binary(zipHigh, 7, 2, 3)
		p.binary(zipLowPairs, 0, 4, 6)
		p.binary(zipHighPairs, 1, 4, 6)
		p.binary(zipLowPairs, 2, 5, 7)
		p.binary(zipHighPairs, 3, 5, 7)
		for v := range vec(4) {
			p.store(at(to, 0), v)
			p.integer(add, to, dstStride)
		}
	}

	p.repeat(func() {
		findRecords()
		prefetchRecords()
		p.loadInt(to, p.arg("dst_base"))
		p.address(to, mem{base: to, index: first, shift: 2})
		p.integer(move, field, 0)
		p.unless(lastField, equal, 0, func() {
			p.repeat(func() {
				moveFourFields()
				p.integer(add, field, 4)
			}, field, less, lastField)
		})
		// The last four fields may overlap the four before.
		p.integer(subtract, field, lastField)
		p.integer(multiply, field, dstStride)
		p.integer(subtract, to, field)
		p.integer(move, field, lastField)
		moveFourFields()
		p.integer(subtract, first, p.width)
	}, first, atLeast, 0)
	p.ret()
	return name
}
