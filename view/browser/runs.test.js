// The page that compares training runs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PHONE } from "./browsers.js";
import { QUICK, assertShows, numberIn, readCSV, rowsOf, scratch, serve, start, texts, tooltipAt, view, vmsched, write } from "./harness.js";

const SCORE = "Mean allocations on validation, higher is better ▾";

/**
 * Writes an unfinished run in fading, with a point every 1,000 steps.
 * @param {string} directory
 * @param {number[]} scores
 * @param {{config?: string, baselines?: string}} [changes]
 */
function writeRun(directory, scores, { config = "", baselines = "bound,200\nbest-fit,170\n" } = {}) {
  write({
    [`${directory}/config.yaml`]: `env_args: {allow_release: false}\n${config}\n`,
    [`${directory}/baselines.csv`]: `policy,validation\n${baselines}`,
    [`${directory}/metrics.csv`]: ["steps,seconds,loss,validation,shortfall,trace", ...scores.map((score, i) => [1000 * i, i, 1, score, 200 - score, "week"])].join("\n"),
  });
}

test("only comparable runs share a chart, and the lines stay", async (t) => {
  writeRun("mixed/a", [10, 180], { config: "train: {validation_episodes: 300}" });
  writeRun("mixed/b", [10, 175], { config: "train: {compare: [first-fit]}", baselines: "bound,200\nfirst-fit,160\nbest-fit,170\n" });
  writeRun("mixed/large", [10, 653], { config: "cluster_args: {CPU: 80}", baselines: "bound,700\nbest-fit,600\n" });
  writeRun("mixed/other", [10, 190], { config: "train: {validation_episodes: 7}", baselines: "bound,205\nbest-fit,172\n" });
  const page = await view(t, "mixed", PHONE);
  assert.deepEqual(await texts(page, ".group .legend"), ["ab", "other", "large"]);
  const titles = await texts(page, ".group h3");
  assert.match(titles[2], /80 cores/);
  assert.match(titles[1], /train.validation_episodes: 7/);
  const shown = await tooltipAt(page.locator("#curves .u-over").first(), 0.99);
  assert.deepEqual(Object.entries(shown).slice(1), [["a", "180"], ["b", "175"], ["bound", "200"], ["best-fit", "170"]]);
  assert.deepEqual(await texts(page, "tr:has(.best) label"), ["a"]);
});

test("the tooltip invents no value, and smoothing keeps a winner above the rule", async (t) => {
  writeRun("curves/long", [10, 172, 174, 176, 178, 180]);
  writeRun("curves/short", [10, 150]);
  const page = await view(t, "curves");
  const chart = page.locator("#curves .u-over").first();
  assert.equal((await tooltipAt(chart, 0.6)).short, "ends at 1,000");
  await page.getByLabel("Smoothing").selectOption("Strong");
  for (const across of [0.2, 0.6, 0.99]) assert.ok(numberIn((await tooltipAt(chart, across)).long) > 170);
});

test("the best run is marked, the list sorts, and no run is dropped without a word", async (t) => {
  for (let i = 1; i <= 23; i++) writeRun(`many/${i}`, [10, 150 + ((i * 5) % 23), 100]);
  write({ "many/4/error.txt": "training diverged: the loss is NaN\n" });
  const page = await view(t, "many");
  const [best] = await rowsOf(page, "#runs");
  assert.deepEqual([best.Run, best[SCORE], best["Exported at step"]], ["9", "★ best 172", "1,000"]);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  const rows = await rowsOf(page, "#runs");
  assert.deepEqual(rows.slice(0, 3).map((row) => row["Run ▴"]), ["1", "2", "3"]);
  assert.match(rows[3].State, /^diverged.*the loss is NaN/);
  assert.match(await page.innerText("#notice"), /21 of the 23 runs are drawn/);
  await page.getByText("Draw all listed").click();
  assert.equal(await page.locator(".group .legend .keyed").count(), 23);
  await page.getByText("Clear").click();
  assert.equal(await page.locator("#curves canvas").count(), 0);
});

test("a served page follows runs that start, die, are linked and are renamed, and keeps the focus", async (t) => {
  const train = `train -config fading ${QUICK} -set train.validation_episodes=10`;
  vmsched(`${train} -set train.steps=5000 -set train.validations=2 -out elsewhere`);
  writeRun("live/x", [10, 171]);
  writeRun("live/y", [10, 172]);
  symlinkSync(join(scratch, "elsewhere"), join(scratch, "live/<b>linked"));
  const endless = start(`${train} -set train.steps=2000000000 -seed 2 -out live/z`);
  const page = await serve(t, "live");
  /** @type {(name: string, text: string) => Promise<unknown>} */
  const rowHas = (name, text) => page.waitForSelector(`#runs tr:has([id="run:${name}"]):has-text("${text}")`);
  await rowHas("<b>linked", "finished");
  const linked = (await rowsOf(page, "#runs")).find((row) => row.Run === "<b>linked");
  assertShows(linked?.[SCORE] ?? null, Math.max(...readCSV("elsewhere/metrics.csv").map((row) => Number(row.validation))));
  await page.focus('[id="run:x"]');
  await rowHas("z", "running");

  endless.kill("SIGKILL");
  await once(endless, "exit");
  for (const [from, to] of [["x", "swap"], ["y", "x"], ["swap", "y"]]) renameSync(join(scratch, "live", from), join(scratch, "live", to));
  await rowHas("z", "stopped");
  await rowHas("x", "172");
  await rowHas("y", "171");
  assert.equal(await page.evaluate(() => document.activeElement?.id), "run:x");
  assert.ok((await rowsOf(page, "#settings")).some((row) => row.Setting === "train.seed" && row["<b>linked"] === "1" && row.z === "2"));
});
