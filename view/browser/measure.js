// Times a replay page: node browser/measure.js PAGE.html

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { LAPTOP, launch } from "./browsers.js";

const OPENINGS = 5;
const JUMPS = 120;

/** @param {number[]} values */
const summary = (values) => `median ${values.sort((a, b) => a - b)[values.length >> 1].toFixed(1)} ms, most ${Math.max(...values).toFixed(1)} ms`;

const file = process.argv[2];
const browser = await launch();
const openings = [];
let page;
do {
  await page?.close();
  page = await browser.newPage({ viewport: LAPTOP });
  await page.goto(pathToFileURL(file).href);
  await page.waitForSelector("#timeline");
  openings.push(await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(() => painted(performance.now()))))));
} while (openings.length < OPENINGS);

const frames = await page.evaluate(async (jumps) => {
  const timeline = /** @type {HTMLInputElement} */ (document.getElementById("timeline"));
  const times = [];
  for (let jump = 0; jump < jumps; jump++) {
    const before = performance.now();
    timeline.valueAsNumber = ((jump * 0.618) % 1) * Number(timeline.max);
    timeline.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - before);
  }
  return times;
}, JUMPS);
await browser.close();
console.log(`size: ${(statSync(file).size / 1e6).toFixed(2)} MB\nopening: ${summary(openings)}\nframe while scrubbing: ${summary(frames)}`);
