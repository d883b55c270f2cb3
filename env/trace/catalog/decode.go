package catalog

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The functions here see only files whose checksums are right, so they check nothing.

// decodeStarts writes a NumPy array of little-endian 64-bit integers as a file of episodes.
func decodeStarts(parts [][]byte) []byte {
	const preamble = 10 // the magic, the version and the length of the header
	array, out := parts[0], []byte("start\n")
	for number := range slices.Chunk(array[preamble+int(binary.LittleEndian.Uint16(array[preamble-2:])):], 8) {
		out = fmt.Appendln(out, binary.LittleEndian.Uint64(number))
	}
	return out
}

// decodeAzure writes a row for each VM of Bergsma et al.'s encoding of the Azure trace. Its parts
// give each size a letter, each number of seconds a bin, and for each instant the letters and the
// lifetimes of the VMs created: U and a bin, or C for one that outlives the trace. A bar ends a batch.
func decodeAzure(parts [][]byte) []byte {
	const shortest = 150 // seconds: half of the trace's step
	sizes, least, most := map[string]string{}, map[string]int{}, map[string]int{}
	for _, line := range pairs(parts[0]) {
		sizes[line[1]] = line[0]
	}
	for _, line := range pairs(parts[1]) {
		bin := "U" + line[1]
		most[bin], _ = strconv.Atoi(line[0])
		if _, seen := least[bin]; !seen {
			least[bin] = most[bin]
		}
	}
	out, vm := []byte("vmid,cpu,mem,at,lt\n"), 0
	instants, lifetimes := pairs(parts[2]), pairs(parts[3])
	first, _ := strconv.Atoi(instants[0][0])
	for i, instant := range instants {
		at, _ := strconv.Atoi(instant[0])
		bins := strings.Split(lifetimes[i][1], ",")
		for j, letter := range strings.Split(instant[1], ",") {
			if letter == "|" {
				continue
			}
			out = fmt.Appendf(out, "%d,%s,%d,", vm, sizes[letter], at-first)
			if bin := bins[j]; bin[0] == 'U' {
				out = strconv.AppendInt(out, int64(max((least[bin]+most[bin])/2, shortest)), 10)
			}
			out, vm = append(out, '\n'), vm+1
		}
	}
	return out
}

// pairs returns the two words of each line.
func pairs(text []byte) [][]string {
	return slices.Collect(slices.Chunk(strings.Fields(string(text)), 2))
}
