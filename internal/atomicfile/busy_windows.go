package atomicfile

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isBusy knows the errors of renaming a file, or over a file, that is open elsewhere.
func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
