// Unpacks a recording.

import { Playback } from "view/playback.js";
import { Scores } from "view/scores.js";

/** @import {Flavor, Packed, PackedScores, Play, Recording, Scenario} from "view/types.js" */

/**
 * @typedef {object} Requests
 * @property {number} start The number of the first VM.
 * @property {Flavor[]} flavor
 * @property {Float64Array} arrival Seconds since the first.
 * @property {string[]} id
 */

/**
 * An episode under every policy. Its frames are its requests in order, and then its end.
 * @typedef {object} Episode
 * @property {Scenario} scenario
 * @property {Requests} requests
 * @property {Playback[]} plays
 * @property {number} last The last frame.
 */

/**
 * @param {Scenario} scenario
 * @param {string[]} names
 * @param {Recording} recording
 * @returns {Promise<Episode>}
 */
export async function unpackEpisode(scenario, names, recording) {
  const [flavor, arrival, ids] = await Promise.all([recording.flavor, recording.arrival, recording.ids].map(unpack));
  const requests = {
    start: recording.start,
    flavor: Array.from(new Int32Array(flavor), (i) => recording.flavors[i]),
    arrival: new Float64Array(arrival),
    id: JSON.parse(new TextDecoder().decode(ids)),
  };
  const plays = await Promise.all(
    recording.plays.map(async (play, index) => new Playback(scenario, requests, { ...(await unpackPlay(play)), name: names[index], index })),
  );
  return { scenario, requests, plays, last: Math.max(...plays.map((play) => play.handled)) };
}

/** @typedef {Awaited<ReturnType<typeof unpackPlay>> & {name: string, index: number}} Log */

/** @param {Play} play */
async function unpackPlay(play) {
  const columns = [play.kinds, play.vms, play.actions, play.times, play.objective, play.watts];
  const [kinds, vms, actions, times, objective, watts] = await Promise.all(columns.map(unpack));
  return {
    ...play,
    kinds: new Uint8Array(kinds),
    vms: new Int32Array(vms),
    actions: new Int32Array(actions),
    times: new Float64Array(times),
    objective: new Float64Array(objective),
    watts: new Float32Array(watts),
    scores: play.scores && (await unpackScores(play.scores)),
  };
}

/** @param {PackedScores} scores */
async function unpackScores(scores) {
  const [actions, exact, lowest, levels] = await Promise.all([scores.actions, scores.exact, scores.lowest, scores.levels].map(unpack));
  return new Scores(scores, new Int32Array(actions), new Float32Array(exact), new Float32Array(lowest), new Uint8Array(levels));
}

/** @param {Packed} packed */
function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/**
 * Returns the first frame at which the plays do not all make the same decision, or -1.
 * @param {Playback[]} plays
 */
export function firstDifference(plays) {
  const shared = Math.min(...plays.map((play) => play.handled));
  for (let frame = 0; frame < shared; frame++) {
    if (plays.some((play) => play.actionAt(frame) !== plays[0].actionAt(frame))) return frame;
  }
  return -1;
}
