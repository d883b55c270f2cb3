// What a plan changes. Its first play is the cluster before it, and its second has the moves.

import { el, scroller, section, table } from "view/dom.js";
import { count, number, size } from "view/format.js";
import { nameOf } from "view/theme.js";

/** @import {Episode} from "view/episode.js" */
/** @import {Playback} from "view/playback.js" */

/**
 * Leaves the plays at their ends.
 * @param {Episode} episode
 * @param {string[]} notes
 */
export function planSummary({ scenario, vms, plays }, notes) {
  const [, after] = plays;
  const moved = scenario.resources.map((_, r) => after.moves.reduce((sum, event) => sum + vms.shape[after.log.vms[event]].size[r], 0));
  const rows = plays.map((play) => {
    play.move(play.handled);
    return [nameOf(play), el("b", "", number(play.on)), number(play.pms - play.on), size(scenario, freeOnUsedPMs(play))];
  });
  const card = el(
    "div",
    { id: "results", className: "card" },
    scroller("", "Before and after", table(["Cluster", "PMs in use", "Empty PMs", "Free on the PMs in use"], rows)),
    ...notes.map((note) => el("p", "muted note", note)),
  );
  return section("plan", `${count(after.moves.length, "move")}, of ${size(scenario, moved)} in all`, [], card);
}

/** @param {Playback} play */
function freeOnUsedPMs(play) {
  const free = play.scenario.resources.map(() => 0);
  for (let node = 0; node < play.pms * play.scenario.nodes; node++) {
    if (play.count(play.pm(node)) > 0) free.forEach((_, r) => (free[r] += play.free(node, r)));
  }
  return free;
}
