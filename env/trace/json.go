package trace

import "encoding/json"

// MarshalJSON leaves out the extra resources after the last that is used. So a policy's file, and
// with it the policy's digest, does not depend on how many a Vector has room for.
func (v Vector) MarshalJSON() ([]byte, error) {
	used := len(v)
	for used > Extra && v[used-1] == 0 {
		used--
	}
	return json.Marshal(v[:used])
}
