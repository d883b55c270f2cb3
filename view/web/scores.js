// A policy's scores, as scores.go records them.

import { rounded } from "view/format.js";

const TOP_LEVEL = 255;

/**
 * @typedef {object} Score
 * @property {number} value
 * @property {boolean} exact
 * @property {number} share From 0 for the request's lowest score to 1 for its highest.
 */

export class Scores {
  /**
   * @param {{kept: number, width: number}} shape
   * @param {Int32Array} actions
   * @param {Float32Array} exact
   * @param {Float32Array} lowest
   * @param {Uint8Array} levels
   */
  constructor({ kept, width }, actions, exact, lowest, levels) {
    this.kept = kept;
    this.width = width;
    this.actions = actions;
    this.exact = exact;
    this.lowest = lowest;
    this.levels = levels;
  }

  /**
   * Returns the scores of a request by action: first the exact ones, best first, then the others.
   * @param {number} request
   */
  of(request) {
    const { kept, width } = this;
    const best = this.actions.subarray(request * kept, (request + 1) * kept).filter((action) => action >= 0);
    const exact = this.exact.subarray(request * kept, request * kept + best.length);
    const lowest = this.lowest[request];
    const range = exact[0] - lowest;
    /** @type {Map<number, Score>} */
    const scores = new Map();
    best.forEach((action, i) => scores.set(action, { value: exact[i], exact: true, share: range ? (exact[i] - lowest) / range : 1 }));
    this.levels.subarray(request * width, (request + 1) * width).forEach((level, action) => {
      const share = (level - 1) / (TOP_LEVEL - 1);
      if (level > 0 && !scores.has(action)) scores.set(action, { value: lowest + share * range, exact: false, share });
    });
    return scores;
  }
}

/** @param {Score} score */
export const spell = (score) => (score.exact ? "" : "≈ ") + rounded(score.value);
