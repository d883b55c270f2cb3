// The list of runs: a table for each group of comparable ones, which the reader can sort.

import { exportedScore, measureOf } from "view/comparable.js";
import { el, fill, link, scroller, table } from "view/dom.js";
import { capital, duration, number, rounded } from "view/format.js";
import { nameOf } from "view/theme.js";

/** @import {Group, Learner} from "view/comparable.js" */
/** @import {Child} from "view/dom.js" */

/**
 * @typedef {object} Column
 * @property {string} head
 * @property {(run: Learner) => string | number | null} of What it is sorted by.
 * @property {(run: Learner) => Child} [cell]
 */

const TEXT_COLUMNS = 2;
const SCORE = 2; // its column

/** @type {(run: Learner, metric: "steps" | "seconds") => number} */
const latest = (run, metric) => run.metrics[metric].at(-1) ?? 0;

export class RunList {
  element = scroller("card list", "Runs");
  #sorting = { column: SCORE, reversed: false };
  #again = () => {};
  #onTick;

  /** @param {(run: Learner, ticked: boolean) => void} onTick */
  constructor(onTick) {
    this.#onTick = onTick;
  }

  /**
   * @param {Group[]} groups
   * @param {Map<string, number>} shown The colour of each run that is drawn.
   * @param {string} ifNone
   */
  show(groups, shown, ifNone) {
    this.#again = () => this.show(groups, shown, ifNone);
    const tables = groups.flatMap((group) => [el("h3", "", capital(group.title)), this.#table(group, shown)]);
    const { scrollTop, scrollLeft } = this.element;
    fill(this.element, ...tables, groups.length === 0 && el("p", "muted", ifNone)).scrollTo(scrollLeft, scrollTop);
  }

  /**
   * @param {Group} group
   * @param {Map<string, number>} shown
   */
  #table({ title, runs, best }, shown) {
    const { maximize } = runs[0];
    /** @type {Column[]} */
    const columns = [
      { head: "Run", of: (run) => run.name, cell: (run) => this.#name(run, shown.get(run.name)) },
      { head: "State", of: (run) => run.state, cell: state },
      {
        head: `${capital(measureOf(runs[0]))} on validation, ${maximize ? "higher" : "lower"} is better`,
        of: exportedScore,
        cell: (run) => el("b", "", run === best && el("span", "best", "★ best "), number(exportedScore(run))),
      },
      { head: "Exported at step", of: (run) => run.metrics.steps[run.exported] ?? null },
      { head: "Agent", of: (run) => new Map(run.settings).get("agent.name") ?? "–" },
      { head: "Steps", of: (run) => latest(run, "steps") },
      { head: "Time", of: (run) => latest(run, "seconds"), cell: (run) => duration(latest(run, "seconds")) },
      { head: "Steps a second", of: (run) => Math.round(latest(run, "steps") / latest(run, "seconds")) || null },
    ];
    const { column: sorted, reversed } = this.#sorting;
    const descending = reversed !== (sorted === SCORE && maximize); // at first, the best comes first
    const rows = runs
      .toSorted((a, b) => compare(columns[sorted].of(a), columns[sorted].of(b), descending))
      .map((run) => columns.map(({ of, cell }) => cell?.(run) ?? spell(of(run))));
    const heads = columns.map(({ head }, i) => link(head + (i === sorted ? `\u00a0${descending ? "▾" : "▴"}` : ""), () => this.#sortBy(i), `sort:${i}:${title}`));
    const element = table(heads, rows, TEXT_COLUMNS);
    element.rows[0].cells[sorted].ariaSort = descending ? "descending" : "ascending";
    return element;
  }

  /** @param {number} column */
  #sortBy(column) {
    this.#sorting = { column, reversed: column === this.#sorting.column && !this.#sorting.reversed };
    this.#again();
  }

  /**
   * @param {Learner} run
   * @param {number | undefined} index Its colour, if it is drawn.
   */
  #name(run, index) {
    const box = el("input", { id: `run:${run.name}`, type: "checkbox", checked: index !== undefined, onchange: () => this.#onTick(run, box.checked) });
    return el("label", "", box, index === undefined ? run.name : nameOf({ index, name: run.name }));
  }
}

/** @param {Learner} run */
function state({ state, reason, problem }) {
  return el("span", "", el("span", `state ${state}`, state), ...[reason, problem].map((text) => (text ? el("small", "problem", text) : null)));
}

/** @param {string | number | null} value */
const spell = (value) => (typeof value === "string" ? value : rounded(value));

/** @type {(a: string | number | null, b: string | number | null, descending: boolean) => number} Empty cells come last. */
function compare(a, b, descending) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const order = typeof a === "number" ? a - Number(b) : a.localeCompare(String(b), "en", { numeric: true });
  return descending ? -order : order;
}
