import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertShows, numberIn, readCSV, rowsOf, scratch, serve, view, vmsched } from "./harness.js";

/** @import {Page} from "playwright-core" */

const QUICK = "-set trace.vms=20000 -set eval.episodes=20";
const PAIR = `${QUICK} -policy pack-balance -policy best-fit`;

/** @param {Page} page */
const frameOf = async (page) => Number(await page.inputValue("#timeline"));
/** @type {(page: Page, frame: number) => Promise<void>} */
const scrub = (page, frame) => page.fill("#timeline", String(frame));
/** @type {(page: Page, name: string) => Promise<string[]>} */
const gauges = (page, name) => page.locator(`.gauge:has(> :text-is("${name}")) small`).allTextContents();

for (const [config, column, heading, scale] of /** @type {const} */ ([
  ["fading", "allocations", "Allocations", 1],
  ["recovering", "allocations", "Allocations", 1],
  ["expansion", "pm_hours", "PM-hours", 1],
  ["waiting", "wait", "Total wait (s)", 1],
  ["energy", "kwh", "Energy (kWh)", 1],
  ["rejecting", "rejection_rate", "Rejection rate (%)", 100],
])) {
  test(`${config} shows eval's values`, async (t) => {
    vmsched(`eval -config ${config} ${PAIR} -per-episode episodes.csv`);
    const episodes = readCSV("episodes.csv");
    const expected = episodes.filter(({ start }) => start === episodes[3].start);
    const page = await view(t, `-config ${config} ${PAIR} -start ${episodes[3].start}`);
    await page.keyboard.press("End");
    const [results, spread, cpu, memory] = await Promise.all([rowsOf(page, "#results"), rowsOf(page, "#spread"), gauges(page, "CPU"), gauges(page, "Memory")]);
    assert.equal(results.length, 2);
    expected.forEach((row, i) => {
      assertShows(results[i][heading], scale * Number(row[column]));
      assertShows(results[i].Allocations, Number(row.allocations));
      assertShows(results[i]["Income (illustrative)"], Number(row.income));
      if (row.bound) assertShows(results[i].Bound, Number(row.bound));
      assertShows(cpu[i], Number(row.used_cpu));
      assertShows(memory[i], Number(row.used_mem));
      const values = episodes.filter(({ policy }) => policy === row.policy).map((episode) => Number(episode[column])).sort((a, b) => a - b);
      const counted = config === "waiting" ? values.slice(2, -2) : values;
      assertShows(Object.values(spread[i])[1], (scale * counted.reduce((a, b) => a + b)) / counted.length);
    });
  });
}

test("it plays, pauses, steps and scrubs", async (t) => {
  const page = await view(t, `-config expansion ${PAIR}`);
  for (const [key, frame] of /** @type {const} */ ([["ArrowRight", 1], ["Shift+ArrowRight", 11], ["ArrowLeft", 10], ["End", 2000], ["Home", 0], ["ArrowLeft", 0]])) {
    await page.keyboard.press(key);
    assert.equal(await frameOf(page), frame, key);
  }
  await page.click("#play");
  await page.waitForFunction(() => !document.getElementById("position")?.textContent.startsWith("Request 1 "));
  await page.keyboard.press("Space");
  const paused = await frameOf(page);
  await page.waitForTimeout(200);
  assert.equal(await frameOf(page), paused);

  const panels = page.locator("main > .panels");
  await scrub(page, 300);
  const onTheWayThere = await panels.innerText();
  for (const key of ["+", "+", "+", "+", "Space"]) await page.keyboard.press(key);
  await page.waitForSelector('#position:text("End")');
  assert.notEqual(await panels.innerText(), onTheWayThere);
  await scrub(page, 300);
  assert.equal(await panels.innerText(), onTheWayThere);

  await page.getByLabel("Against").selectOption("Time");
  await page.locator("#trends .u-over").first().click();
  assert.notEqual(await frameOf(page), 300);
});

test("it jumps to the first decision where the policies differ", async (t) => {
  const page = await view(t, `-config expansion ${QUICK} -policy first-fit -policy best-fit -policy first-fit`);
  const choices = async () => new Set(await page.locator(".decision b").allTextContents()).size;
  await page.click("#difference");
  const difference = await frameOf(page);
  assert.ok(difference > 0);
  assert.equal(await choices(), 2);
  for (let frame = 0; frame < difference; frame++) {
    await scrub(page, frame);
    assert.equal(await choices(), 1);
  }
});

test("it shows scores, mixed machines and what was stranded, and names stay text", async (t) => {
  const id = "</script><img src=x>&amp;";
  writeFileSync(join(scratch, "<i>pods.csv"), `vmid,cpu,mem,gpu,at,lt\na,6,8,1,0,99\nb,6,8,0,1,99\n${id},4,8,1,2,99\n`);
  writeFileSync(join(scratch, "mixed.yaml"), "cluster_args: {double_numa: false, groups: [{cpu: 8, mem: 32, gpu: 2}, {cpu: 16, mem: 64}]}\n");
  const page = await view(t, "-config mixed.yaml -trace <i>pods.csv -policy best-fit");
  assert.deepEqual(await page.locator(".verdict").allTextContents(), ["✓ score -8", "lacks GPU"]);
  await page.keyboard.press("End");
  assert.deepEqual(await page.locator(".amount").allTextContents(), ["6/8", "8/32", "1/2", "6/16", "8/64", "none"]);
  assert.deepEqual((await rowsOf(page, ".ending")).map(Object.values), [["Lacks CPU", "1", "2", "24", "1"], ["Lacks GPU", "1", "10", "56", "0"]]);
  assert.ok((await page.innerText(".ending")).includes(`VM ${id} fitted nowhere`));
  assert.match(await page.innerText("#subtitle"), /<i>pods/);
});

test("a growing cluster is a heat map to drill into, in light and dark", async (t) => {
  const page = await view(t, `-config expansion -set cluster_args.N=13 -set env_args.requests=5000 ${QUICK} -policy best-fit -no-spread`);
  const canvas = page.locator(".heatmap canvas");
  const picture = () => canvas.evaluate((/** @type {HTMLCanvasElement} */ element) => element.toDataURL());
  await page.keyboard.press("End");
  assert.ok(numberIn((await gauges(page, "PMs in use"))[0]) > 13);
  await canvas.click({ position: { x: 80, y: 20 } });
  assert.equal(await page.innerText(".pm > .head b"), "PM 1");
  const cores = (await rowsOf(page, ".tenants")).reduce((sum, vm) => sum + numberIn(vm.Size), 0);
  const [first, , second] = (await page.locator(".amount").allTextContents()).map(numberIn);
  assert.equal(cores, first + second);
  const light = await picture();
  await page.keyboard.press("t");
  assert.notEqual(await picture(), light);
});

for (const [mode, show] of Object.entries({ "a file": view, "the server": serve })) {
  test(`${mode} opens the worst episode`, async (t) => {
    vmsched(`eval -config recovering ${QUICK} -policy best-fit -per-episode episodes.csv`);
    const worst = readCSV("episodes.csv").reduce((a, b) => (Number(b.shortfall) > Number(a.shortfall) ? b : a));
    const page = await show(t, `-config recovering ${QUICK} -policy best-fit -start 5`);
    await page.locator(".worst button").first().click();
    await page.waitForSelector(".chip.current");
    assertShows(await page.innerText("h1"), Number(worst.start));
    assertShows((await rowsOf(page, "#results"))[0].Shortfall, Number(worst.shortfall));
  });
}

test("a dot of the spread opens its episode, or tells how to", async (t) => {
  for (const show of [serve, view]) {
    const page = await show(t, `-config recovering ${QUICK} -set eval.episodes=200 -policy best-fit -start 5`);
    await page.locator("#spread .u-over").last().click({ position: { x: 200, y: 135 } });
    await page.waitForSelector(show === serve ? 'h1:text-matches("VM 1[45],")' : '#advice:text-matches("run the same command")');
  }
});

test("runs are compared and followed, and a trained policy shows its scores", async (t) => {
  /** @param {number} seed */
  const train = (seed) => vmsched(`train -config fading ${QUICK} -set train.steps=20000 -set train.validation_episodes=10 -seed ${seed} -out runs/<b>${seed}`);
  train(1);
  const page = await serve(t, "runs");
  train(2);
  await page.waitForSelector('#runs tr:has-text("<b>2"):has-text("finished")');
  const best = Math.max(...readCSV("runs/<b>2/metrics.csv").map((row) => Number(row.validation)));
  assertShows((await rowsOf(page, "#runs"))[1]["Best on validation"], best);
  assert.deepEqual(await rowsOf(page, "#settings"), [{ Setting: "train.seed", "<b>1": "1", "<b>2": "2" }]);
  await page.getByLabel("Against").selectOption("Time");
  assert.equal(await page.locator("#curves canvas").count(), 3);
  await page.getByText("Clear").click();
  assert.equal(await page.locator("#curves canvas").count(), 0);

  const replay = await view(t, `-config fading ${QUICK} -policy runs/<b>1`);
  await scrub(replay, 20);
  const scores = await rowsOf(replay, ".ranking");
  assert.equal(scores.length, numberIn(await replay.innerText(".ranking h4")));
  assert.match(scores[0].Place, /✓/);
  assert.ok(scores.every(({ Score }) => numberIn(Score) <= numberIn(scores[0].Score)));
});
