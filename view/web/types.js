// The data that the Go side embeds in a page. The Go types of the same names give the details.

/** @typedef {number[]} Vector An exact amount of each of Scenario.resources, in 1/Scenario.unit. */
/** @typedef {string} Packed An array that unpack.js reads. */
/** @typedef {{label: string, digits: number, percent: boolean}} Column */
/** @typedef {{capacity: Vector, labels: string[], closed: boolean}} Machine */

/**
 * @typedef {object} Scenario
 * @property {number} nodes NUMA nodes in a PM.
 * @property {number} unit
 * @property {{name: string, unit: string}[]} resources
 * @property {number} gpu The position among the resources, or -1.
 * @property {Machine[]} machines
 * @property {number[]} listed Each PM's machine; PMs that are added repeat the list.
 * @property {string[]} names Of the first PMs.
 * @property {string} name
 * @property {Column | null} objective Null for a plan.
 * @property {Column[]} columns
 * @property {boolean} bounded
 * @property {boolean} maximize
 * @property {number} warmup
 * @property {boolean} grows
 * @property {number} growsAbove
 * @property {boolean} rejects
 * @property {boolean} stops
 * @property {boolean} continuous
 * @property {boolean} shuffled
 * @property {boolean} metered
 * @property {string} source
 * @property {number} vms
 */

/** @typedef {{size: Vector, split: boolean, group?: string, limit?: number, accepts?: string[], pinned?: boolean}} Shape */

/**
 * @typedef {object} Result
 * @property {number} value
 * @property {number | null} bound
 * @property {number | null} shortfall
 * @property {(number | null)[]} figures
 * @property {(number | null)[]} boundFigures
 * @property {string} ending
 * @property {boolean} stuck
 * @property {boolean} boundCut
 * @property {number} leftOut
 */

/** @typedef {{kept: number, actions: Packed, exact: Packed, lowest: Packed, width: number, levels: Packed}} PackedScores */
/** @typedef {{size: string, pms: number}} Cause */

/**
 * @typedef {object} WastePlot
 * @property {Packed} fewest
 * @property {number[]} steps
 * @property {number[]} stranded
 * @property {number[]} pinned
 * @property {number} meanStranded
 * @property {number} meanPinned
 * @property {Cause[]} strandedFor
 * @property {Cause[]} pinnedBy
 */

/**
 * @typedef {object} Play
 * @property {string} name
 * @property {number} pms
 * @property {number} mostPMs
 * @property {number} inherited
 * @property {Packed} kinds
 * @property {Packed} vms
 * @property {Packed} actions
 * @property {Packed} cards
 * @property {Packed} times
 * @property {Packed} steps
 * @property {Packed | null} objective
 * @property {Packed | null} watts
 * @property {boolean} scored
 * @property {PackedScores | null} scores
 * @property {WastePlot | null} waste
 * @property {Result | null} result
 */

/**
 * @typedef {object} Recording
 * @property {number} start
 * @property {number} requests
 * @property {number} began
 * @property {Shape[]} shapes
 * @property {number[][]} cardSets
 * @property {Packed} shape
 * @property {Packed} number
 * @property {Packed} arrival
 * @property {Packed} ids
 * @property {Play[]} plays
 */

/**
 * @typedef {object} Spread
 * @property {string} source
 * @property {string} measure
 * @property {boolean} trimmed
 * @property {number | null} bound
 * @property {number[]} starts
 * @property {number[]} requests
 * @property {{score: number, shortfall: number | null, losses: number[], worst: number[]}[]} policies
 * @property {string[]} notes
 */

/** @typedef {{scenario: Scenario, recordings: Recording[], spread: Spread | null, notes: string[], served: boolean}} ReplayPage */

/**
 * @typedef {object} RunContents
 * @property {[string, string][]} settings
 * @property {string} task
 * @property {string} measure
 * @property {boolean} percent
 * @property {boolean} maximize
 * @property {Record<"steps" | "seconds" | "validation" | "shortfall" | "loss", (number | null)[]>} metrics
 * @property {number} exported
 * @property {{name: string, validation: number}[]} baselines
 * @property {string} problem
 */

/** @typedef {{name: string, state: string, reason: string, modified: number, digest: string, contents?: RunContents}} Run */

/** @typedef {{roots: string[], time: number, runs: Run[], served: boolean}} Snapshot */

export {};
