package safetensors

import (
	"errors"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
)

// ChecksumKey is the metadata key under which Seal stores its checksum.
const ChecksumKey = "crc32"

// ErrChecksum is Verify's answer for a file that changed after it was sealed.
var ErrChecksum = errors.New("its checksum does not match")

// Seal stores a CRC-32 of the metadata under textKey, followed by the tensors in order of name.
func (f File) Seal(textKey string) { f.Metadata[ChecksumKey] = f.checksum(textKey) }

// Sealed reports whether the file has a checksum.
func (f File) Sealed() bool {
	_, sealed := f.Metadata[ChecksumKey]
	return sealed
}

// Verify returns ErrChecksum unless the file is as Seal left it.
func (f File) Verify(textKey string) error {
	if f.Metadata[ChecksumKey] != f.checksum(textKey) {
		return ErrChecksum
	}
	return nil
}

func (f File) checksum(textKey string) string {
	sum := crc32.ChecksumIEEE([]byte(f.Metadata[textKey]))
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		sum = crc32.Update(sum, crc32.IEEETable, f.Tensors[name].Data)
	}
	return strconv.FormatUint(uint64(sum), 16)
}
