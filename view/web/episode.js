// Unpacks a recording.

import { Playback } from "view/playback.js";
import { Scores } from "view/scores.js";
import { unpackBytes, unpackFloats, unpackIndexes, unpackSeconds } from "view/unpack.js";

/** @import {PackedScores, Play, Recording, Scenario, Shape} from "view/types.js" */

/**
 * The VMs of a recording. In an episode, the first are its requests in order.
 * @typedef {object} VMs
 * @property {Shape[]} shape
 * @property {Int32Array} number In the trace, or -1.
 * @property {string[]} id Empty where it is the number.
 * @property {Float64Array} arrival Seconds since the recording began.
 * @property {boolean} timed Whether the arrivals differ at all.
 */

/**
 * An episode under every policy, or a plan. Its frames are its steps in order, and then its end.
 * @typedef {object} Episode
 * @property {Scenario} scenario
 * @property {VMs} vms
 * @property {Playback[]} plays
 * @property {number} last The last frame.
 * @property {string} step What a step is called.
 */

/**
 * @param {Scenario} scenario
 * @param {Recording} recording
 * @returns {Promise<Episode>}
 */
export async function unpackEpisode(scenario, recording) {
  const [shape, number, arrival, ids, logs] = await Promise.all([
    unpackIndexes(recording.shape),
    unpackIndexes(recording.number),
    unpackSeconds(recording.arrival),
    unpackBytes(recording.ids),
    Promise.all(recording.plays.map((play, index) => unpackPlay(play, index, recording.cardSets))),
  ]);
  const vms = {
    shape: Array.from(shape, (i) => recording.shapes[i]),
    number,
    id: JSON.parse(new TextDecoder().decode(ids)),
    arrival,
    timed: arrival.some((time) => time !== 0),
  };
  const plays = logs.map((log) => new Playback(scenario, vms, log));
  return { scenario, vms, plays, last: Math.max(...plays.map((play) => play.handled)), step: scenario.objective ? "request" : "move" };
}

/** @typedef {Awaited<ReturnType<typeof unpackPlay>>} Log */

/**
 * @param {Play} play
 * @param {number} index
 * @param {number[][]} cardSets
 */
async function unpackPlay(play, index, cardSets) {
  const [kinds, times, scores, [objective, watts], [vms, actions, cards, steps, fewest]] = await Promise.all([
    unpackBytes(play.kinds),
    unpackSeconds(play.times),
    play.scores && unpackScores(play.scores),
    Promise.all([play.objective, play.watts].map(unpackFloats)),
    Promise.all([play.vms, play.actions, play.cards, play.steps, play.waste?.fewest ?? ""].map(unpackIndexes)),
  ]);
  return { ...play, index, cardSets, kinds, vms, actions, cards, times, steps, objective, watts, fewest, scores };
}

/** @param {PackedScores} scores */
async function unpackScores(scores) {
  const { actions, exact, lowest, levels } = scores;
  return new Scores(scores, ...(await Promise.all([unpackIndexes(actions), unpackFloats(exact), unpackFloats(lowest), unpackBytes(levels)])));
}

/**
 * Returns the first frame at which the plays do not all make the same decision, or -1.
 * @param {Playback[]} plays
 */
export function firstDifference(plays) {
  const shared = Math.min(...plays.map((play) => play.handled));
  for (let frame = 0; frame < shared; frame++) {
    if (plays.some((play) => play.actionAt(frame) !== plays[0].actionAt(frame) || play.cardsAt(frame) !== plays[0].cardsAt(frame))) return frame;
  }
  return -1;
}
