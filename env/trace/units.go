package trace

import "math"

// Quantity is an exact amount of a resource, in 1/Unit of a core, a GB or a GPU.
type Quantity int64

// Unit is one core, GB or GPU. Thousandths, 1,024ths and their halves are whole numbers.
const Unit Quantity = 256_000

// Amount returns the Quantity nearest to x units that can be halved exactly.
func Amount(x float64) Quantity { return 2 * Quantity(math.Round(x*float64(Unit/2))) }

// Float returns q in cores, GB or GPUs.
func (q Quantity) Float() float64 { return float64(q) / float64(Unit) }

// The positions of the resources in a Vector.
const (
	CPU = iota
	Mem
	GPU
	Disk
	Extra     // the first of the resources that a config names
	Resources = Extra + 4
)

// ResourceNames holds the names of the resources in configs, traces and reports.
var ResourceNames = [Extra]string{"cpu", "mem", "gpu", "disk"}

// UnitNames holds the unit of each resource, for people.
var UnitNames = [Extra]string{"cores", "GB", "GPUs", "GB disk"}

// Vector holds an amount of each resource.
type Vector [Resources]Quantity

// Size returns a Vector of cpu cores and mem GB.
func Size(cpu, mem float64) Vector { return Vector{CPU: Amount(cpu), Mem: Amount(mem)} }

// Add adds w to v.
func (v *Vector) Add(w *Vector) {
	v[0] += w[0]
	v[1] += w[1]
	v[2] += w[2]
	v[3] += w[3]
	v[4] += w[4]
	v[5] += w[5]
	v[6] += w[6]
	v[7] += w[7]
}

// Sub subtracts w from v.
func (v *Vector) Sub(w *Vector) {
	v[0] -= w[0]
	v[1] -= w[1]
	v[2] -= w[2]
	v[3] -= w[3]
	v[4] -= w[4]
	v[5] -= w[5]
	v[6] -= w[6]
	v[7] -= w[7]
}

// Equal reports whether v and w are the same. It is quicker than == where they differ.
func (v *Vector) Equal(w *Vector) bool { return v[0] == w[0] && v[1] == w[1] && *v == *w }

// Holds reports whether v has at least w of every resource.
func (v *Vector) Holds(w *Vector) bool {
	return (v[0]-w[0])|(v[1]-w[1])|(v[2]-w[2])|(v[3]-w[3])|(v[4]-w[4])|(v[5]-w[5])|(v[6]-w[6])|(v[7]-w[7]) >= 0
}

// Time is an instant or a duration, in microseconds.
type Time int64

const (
	// Second is one second of trace time.
	Second Time = 1_000_000
	// Never is the release time of a VM that is never deleted.
	Never Time = math.MaxInt64
)

// Seconds returns the Time nearest to s seconds.
func Seconds(s float64) Time { return Time(math.Round(s * float64(Second))) }

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / float64(Second) }

// Hours returns t in hours.
func (t Time) Hours() float64 { return t.Seconds() / 3600 }
