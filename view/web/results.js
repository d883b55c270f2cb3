// The table of an episode's results, with the columns that eval reports.

import { el, link, scroller, table } from "view/dom.js";
import { firstDifference } from "view/episode.js";
import { capital, figure, number, objective } from "view/format.js";
import { nameOf } from "view/theme.js";

/** @import {Child} from "view/dom.js" */
/** @import {Episode} from "view/episode.js" */
/** @import {Playback} from "view/playback.js" */
/** @import {Result} from "view/types.js" */
/** @typedef {{head: Child, of: (play: Playback, result: Result) => Child, bound?: string}} Cells */

/**
 * @param {Episode} episode
 * @param {string[]} notes
 * @param {(frame: number) => void} jump
 */
export function results({ scenario, plays }, notes, jump) {
  const { column } = objective(scenario);
  const first = /** @type {Result} */ (plays[0].log.result);
  /** @param {Playback} play */
  const parting = (play) => {
    const frame = firstDifference([plays[0], play]);
    return frame < 0 ? "–" : link(`request ${number(frame + 1)}`, () => jump(frame));
  };
  /** @type {(Cells | false)[]} */
  const offered = [
    { head: "Policy", of: nameOf, bound: "bound" },
    { head: capital(column.label), of: (_, { value }) => el("b", "", figure(column, value)), bound: figure(column, first.bound) },
    scenario.bounded && { head: "Shortfall", of: (_, { shortfall }) => figure(column, shortfall) },
    scenario.continuous && { head: "Stranded", of: ({ log }) => figure(column, log.waste?.meanStranded ?? null) },
    scenario.continuous && { head: "Pinned", of: ({ log }) => figure(column, log.waste?.meanPinned ?? null) },
    ...scenario.columns.map((other, i) => /** @type {Cells} */ ({
      head: capital(other.label),
      of: (_, { figures }) => figure(other, figures[i]),
      bound: first.boundFigures[i] === null ? "" : figure(other, first.boundFigures[i]),
    })),
    plays.length > 1 && !scenario.continuous && { head: el("span", { title: `From ${plays[0].name}` }, "First differs at"), of: parting },
  ];
  const columns = offered.filter((cells) => cells !== false);
  const rows = plays.map((play) => columns.map(({ of }) => of(play, /** @type {Result} */ (play.log.result))));
  if (scenario.bounded) rows.push(columns.map(({ bound }) => el("span", "muted", bound)));
  return el(
    "div",
    { id: "results", className: "card" },
    scroller("", "Results", table(columns.map(({ head }) => head), rows)),
    ...[scenario.maximize ? "Higher is better." : "Lower is better.", ...notes].map((note) => el("p", "muted note", note)),
  );
}
