package trace

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/vmsched/vmsched/internal/sheet"
)

// The usual names of columns, in order of preference. Only letters and digits count.
const (
	vmNames       = "vmid|id|uuid|vm|name|vm_name|instance_id|instance_name|instance|pod|pod_name|job_id|job_name"
	pmNames       = "name|host|hostname|host_name|hypervisor_hostname|node|node_name|pm|machine|machine_id|server|id|sn"
	timeNames     = "at|arrival|arrival_time|creation_time|created|start_time|time|timestamp|start|created_at|creation_timestamp|creation_date|create_date|create_time|created_time|created_on|started|started_at|start_date|launched_at|launch_time|submit_time|submit"
	lifetimeNames = "lt|lifetime|duration|elapsed|runtime"
	releaseNames  = "release|release_time|deletion_time|deleted_at|deleted|end_time|end|deletion_timestamp|deletion_date|delete_time|deleted_time|deleted_on|end_date|ended|ended_at|terminated_at|finished_at|finish_time|stop_time|stopped_at"
	typeNames     = "type|event|event_type"
	// sourceName is a column whose value syntheticName marks a made-up trace.
	sourceName = "source"
)

// filler matches the words that may stand round a resource's name, as in num_gpus and ReqMem.
const filler = `(n|no|nr|num|number|of|in|total|count|size|amount|qty|req|requests?|requested|resources?|alloc|allocated|allocatable|capacity|physical|vm|host)*`

// resourceNames matches the names of each resource's columns, folded and without a unit.
var resourceNames = [Extra]*regexp.Regexp{
	CPU:  regexp.MustCompile(`^` + filler + `(v?cpus?(cores?)?|v?cores?|processors?)` + filler + `$`),
	Mem:  regexp.MustCompile(`^` + filler + `(mem|memory|ram)` + filler + `$`),
	GPU:  regexp.MustCompile(`^` + filler + `((nvidiacom|amdcom)?gpus?(cards?)?|accelerators?)` + filler + `$`),
	Disk: regexp.MustCompile(`^(disk|disksize|diskcapacity|totaldisk)$`),
}

var (
	vmCountNames = regexp.MustCompile(`^(count|quantity|qty|copies|replicas|instances|workers|vms|(instance|worker|replica)s?(num|count)|vmcount|(n|num|(number|num|no|nr)?of)(instances|workers|replicas|copies|vms))$`)
	pmCountNames = regexp.MustCompile(`^(count|quantity|qty|copies|(n|num|(number|num|no|nr)?of)?(hosts|nodes|servers|machines|pms)|(host|node|server|machine|pm)s?count)$`)
)

// units maps the name of a unit, in lower case, to a number: for resources how many of it make a core,
// a GB or a GPU, and for time its seconds.
type units map[string]float64

var (
	coreUnits = units{"m": 1000, "milli": 1000, "millis": 1000, "millicores": 1000, "millicpu": 1000, "mcpu": 1000, "mcores": 1000}
	byteUnits = units{
		"b": 1 << 30, "bytes": 1 << 30, "k": 1 << 20, "kb": 1 << 20, "ki": 1 << 20, "kib": 1 << 20, "kbytes": 1 << 20, "kilobytes": 1 << 20,
		"m": 1 << 10, "mb": 1 << 10, "mi": 1 << 10, "mib": 1 << 10, "mbytes": 1 << 10, "megabytes": 1 << 10,
		"g": 1, "gb": 1, "gi": 1, "gib": 1, "gbytes": 1, "gigabytes": 1, "t": 0x1p-10, "tb": 0x1p-10, "ti": 0x1p-10, "tib": 0x1p-10, "terabytes": 0x1p-10,
	}
	timeUnits = units{
		"ns": 1e-9, "nanoseconds": 1e-9, "us": 1e-6, "µs": 1e-6, "microseconds": 1e-6, "ms": 1e-3, "millis": 1e-3, "milliseconds": 1e-3,
		"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1, "m": 60, "min": 60, "mins": 60, "minute": 60, "minutes": 60,
		"h": 3600, "hr": 3600, "hrs": 3600, "hour": 3600, "hours": 3600, "d": 86400, "day": 86400, "days": 86400, "w": 7 * 86400, "y": 365 * 86400,
		"utc": 0, // it says nothing of the unit
	}
)

func unitsOf(resource int) units {
	if resource == CPU || resource == GPU {
		return coreUnits
	}
	return byteUnits
}

// cut splits a column's name, such as "RAM (MB)" or "durationMs", into its folded base and the
// number of the unit that ends it, which is 0 if none does.
func (u units) cut(name string) (base string, unit float64) {
	letters := []rune(strings.TrimRightFunc(strings.ReplaceAll(name, "%", " percent"), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }))
	for i := 1; i < len(letters); i++ {
		ending := strings.ToLower(string(letters[i:]))
		startsWord := !unicode.IsLetter(letters[i-1]) || unicode.IsLower(letters[i-1]) && unicode.IsUpper(letters[i])
		if unit, known := u[ending]; known && (startsWord || len(ending) > 1 && strings.HasSuffix(ending, "b")) {
			return strings.TrimSuffix(sheet.Fold(string(letters[:i])), "in"), unit
		}
	}
	return sheet.Fold(string(letters)), 0
}

// bases returns the names without their units.
func (u units) bases(names []string) []string {
	bases := make([]string, len(names))
	for i, name := range names {
		bases[i], _ = u.cut(name)
	}
	return bases
}
