// The data that the Go side embeds in a page. The Go types of the same names give the details.

/** @typedef {number[]} Vector An exact amount of CPU, memory, GPU and disk, in 1/Scenario.unit. */
/** @typedef {string} Packed An array: little-endian, gzipped, in base64. */

/**
 * @typedef {object} Scenario
 * @property {string} name
 * @property {number} nodes NUMA nodes in a PM.
 * @property {Vector[]} machines The capacity of one node of each PM; added PMs repeat the list.
 * @property {number[]} resources The positions in a Vector that are in use.
 * @property {number} unit
 * @property {number} warmup
 * @property {boolean} metered
 * @property {boolean} expands
 * @property {string} objective
 * @property {string} label
 * @property {string} measure The statistic of the objective that ranks policies.
 * @property {boolean} bounded
 * @property {string} trace
 * @property {number} vms
 */

/** @typedef {{size: Vector, perNode: Vector, split: boolean}} Flavor */

/**
 * @typedef {object} Result
 * @property {number} value
 * @property {number | null} bound
 * @property {number | null} shortfall
 * @property {number} allocations
 * @property {number} rejected
 * @property {number} pms
 * @property {number} income
 * @property {number} lostIncome
 * @property {number} kwh
 * @property {number} awakeHours
 * @property {boolean} truncated
 */

/** @typedef {{kept: number, actions: Packed, exact: Packed, lowest: Packed, width: number, levels: Packed}} PackedScores */

/**
 * @typedef {object} Play
 * @property {number} pms
 * @property {number} handled
 * @property {Packed} kinds
 * @property {Packed} vms
 * @property {Packed} actions
 * @property {Packed} times
 * @property {Packed} objective
 * @property {Packed} watts
 * @property {PackedScores | null} scores
 * @property {"full" | "complete" | "truncated" | "blocked"} ending
 * @property {Result} result
 */

/**
 * @typedef {object} Recording
 * @property {number} start
 * @property {number} position
 * @property {Flavor[]} flavors
 * @property {Packed} flavor
 * @property {Packed} arrival
 * @property {Packed} ids
 * @property {Play[]} plays
 */

/** @typedef {{score: number, values: number[], shortfalls: number[], worst: number[]}} Spread */

/**
 * @typedef {object} ReplayPage
 * @property {Scenario} scenario
 * @property {string[]} policies
 * @property {Recording[]} recordings
 * @property {number[]} starts The first VM of each episode of the spread.
 * @property {Spread[]} spread
 * @property {string} source Where those episodes come from.
 * @property {string[] | null} caveats
 * @property {boolean} illustrativePrices
 * @property {boolean} served
 */

/**
 * @typedef {object} RunContents
 * @property {[string, string][]} settings
 * @property {string} task
 * @property {string} measure
 * @property {boolean} maximize
 * @property {Record<"steps" | "seconds" | "validation" | "shortfall" | "loss", (number | null)[]>} metrics
 * @property {{name: string, validation: number}[]} baselines
 * @property {string} problem
 */

/** @typedef {{name: string, state: "running" | "unfinished" | "finished", modified: number, contents?: RunContents}} Run */

/** @typedef {{roots: string[], time: number, runs: Run[], served: boolean}} Snapshot */

export {};
