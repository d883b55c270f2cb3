// What a replay shows is true.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PAIR, QUICK, assertShows, frameOf, gauges, numberIn, readCSV, rowsOf, scrub, texts, view, vmsched, write } from "./harness.js";

for (const [config, column, heading, scale] of /** @type {const} */ ([
  ["fading", "allocations", "Allocations", 1],
  ["recovering", "allocations", "Allocations", 1],
  ["expansion", "pm_hours", "PM-hours", 1],
  ["waiting", "wait", "Total wait (s)", 1],
  ["energy", "kwh", "Energy (kWh)", 1],
  ["rejecting", "lost_income_share", "Income lost", 100],
  ["gpu-packing -set trace.vms=400", "gpu_allocated", "GPUs allocated (%)", 1],
])) {
  test(`${config} shows eval's values`, async (t) => {
    const args = `${PAIR} -config ${config}`;
    const summary = JSON.parse(vmsched(`eval ${args} -per-episode episodes.csv -format json`)).rows.slice(-2);
    const episodes = readCSV("episodes.csv");
    const expected = episodes.filter(({ start }) => start === episodes[3].start);
    const page = await view(t, `${args} -start ${episodes[3].start}`);
    await page.keyboard.press("End");
    const [results, spread, cpu, memory] = await Promise.all([rowsOf(page, "#results"), rowsOf(page, "#spread"), gauges(page, "CPU"), gauges(page, "Memory")]);
    assert.equal(expected.length, 2);
    expected.forEach((row, i) => {
      assertShows(results[i][heading], scale * Number(row[column]), 0.0051);
      assertShows(results[i].Allocations, Number(row.allocations));
      assertShows(cpu[i], Number(row.used_cpu), 0.51);
      assertShows(memory[i], Number(row.used_mem), 0.51);
      assertShows(Object.values(spread[i])[1], scale * (summary[i][`trimmed_${column}`] ?? summary[i][column]), 0.0051);
      if (!row.bound) return;
      assertShows(results[2][heading], Number(row.bound), 0.0051);
      assertShows(spread[i].Shortfall, summary[i].trimmed_shortfall ?? summary[i].shortfall, 0.0051);
    });
  });
}

test("it shows scores, mixed machines and what was stranded, and names stay text", async (t) => {
  const id = "</script><img src=x>&amp;";
  write({
    "<i>pods.csv": `vmid,cpu,mem,gpu,at,lt\na,6,8,1,0,99\nhuge,99,8,0,0,99\nb,6,8,0,1,99\n${id},4,8,1,2,99\n`,
    "mixed.yaml": "cluster_args: {double_numa: false, groups: [{cpu: 8, mem: 32, gpu: 2}, {cpu: 16, mem: 64}]}\nenv_args: {skip_oversized: true}\n",
  });
  const page = await view(t, "-config mixed.yaml -trace <i>pods.csv -policy best-fit");
  assert.deepEqual(await texts(page, ".verdict"), ["✓ score -8", "lacks GPU"]);
  await page.keyboard.press("ArrowRight");
  assert.deepEqual((await texts(page, "#request > *")).slice(0, 3), ["VM 2", "6 cores, 8 GB", "id “b”"]);
  await page.keyboard.press("End");
  assert.deepEqual(await texts(page, ".amount"), ["6/8", "8/32", "1/2", "6/16", "8/64", "none"]);
  assert.deepEqual((await rowsOf(page, ".ending")).map(Object.values), [["Lacks CPU", "1", "2", "24", "1"], ["Lacks GPU", "1", "10", "56", "0"]]);
  const ending = await page.innerText(".ending");
  assert.ok(ending.includes(`VM 3 (id “${id}”)`), ending);
  assert.match(ending, /Left out.*1 VM/);
  assert.match(await page.innerText("#subtitle"), /<i>pods/);
});

test("the page's obstacles are the simulator's, under cards, limits, labels and extra resources", async (t) => {
  const gpus = [0.7, 0.6, 0, 0.6, 1, 2, 0.7, 3];
  const rows = Array.from({ length: 90 }, (_, i) => [i, 1 + (i % 3), i % 4 === 3 ? 12 : 2, gpus[i % 8], i % 5 ? 0 : 1, `g${i % 3}`, i % 3, i % 7 ? "" : "A", i, 9 + ((i * 7) % 23)]);
  write({
    "terms.csv": ["vmid,cpu,mem,gpu,nic,group,limit,labels,at,lt", ...rows].join("\n"),
    "terms.yaml": `
cluster_args:
  double_thr: 10
  extra: {rdma: 1}
  groups: [{count: 2, cpu: 6, mem: 24, gpu: 2, labels: A}, {count: 2, cpu: 8, mem: 32, gpu: 2, labels: B}, {cpu: 8, mem: 32, closed: true}]
env_args: {allow_release: true, reject: true, warmup: 0, requests: 90}
trace: {extra: {rdma: nic}}`,
  });
  const page = await view(t, "-config terms.yaml -trace terms.csv -policy best-fit");
  const seen = await page.evaluate(() => {
    const timeline = /** @type {HTMLInputElement} */ (document.getElementById("timeline"));
    return Array.from({ length: Number(timeline.max) }, (_, frame) => {
      timeline.valueAsNumber = frame;
      timeline.dispatchEvent(new Event("input"));
      const all = (/** @type {string} */ selector) => Array.from(document.querySelectorAll(selector), (element) => element.textContent);
      return { legal: parseInt(all(".ranking h4")[0]), scored: all(".ranking tbody tr").length, verdicts: all(".verdict") };
    });
  });
  // The simulator scores just the legal actions, and the page calls one that it thinks legal without a score "fits".
  for (const [frame, { legal, scored }] of seen.entries()) assert.equal(legal, scored, `request ${frame + 1}`);
  const verdicts = new Set(seen.flatMap(({ verdicts }) => verdicts));
  assert.ok(!verdicts.has("fits") && !verdicts.has("✓ chosen"));
  for (const obstacle of ["closed", "lacks the label", "at the group's limit", "cards too full", "lacks rdma"]) assert.ok(verdicts.has(obstacle), obstacle);
});

test("a VM that waits behind another says so", async (t) => {
  write({ "queue.csv": "vmid,cpu,mem,at,lt\n0,80,100,0,60\n1,60,100,10,99\n2,1,1,20,99\n" });
  const page = await view(t, "-config waiting -set cluster_args.N=1 -set env_args.requests=3 -trace queue.csv -policy first-fit");
  await scrub(page, 1);
  assert.match(await page.innerText(".decision"), /waited 50 s for room/);
  await scrub(page, 2);
  assert.match(await page.innerText(".decision"), /waited 40 s behind VM 1/);
  assert.match(await page.innerText(".waits"), /2 VMs waited: 1 for room, and 1 only behind another/);
});

test("a link to growth lands where the cluster grows, and the threshold is stated", async (t) => {
  write({ "growth.csv": "vmid,cpu,mem,at,lt\n0,30,4,0,99\n1,38,4,1,99\n2,70,100,2,99\n3,60,100,3,99\n4,1,1,4,99\n" });
  const settings = "-set cluster_args.N=1 -set env_args.requests=5 -set env_args.growing_threshold=0.84";
  const page = await view(t, `-config expansion ${settings} -trace growth.csv -policy first-fit`);
  await page.locator('.growth tr:has-text("Over 84% of a resource was allocated") button').first().click();
  assert.equal(await frameOf(page), 1);
  assert.match(await page.innerText(".decision"), /then 1 PM added, as the load passed 84%/);
  assert.deepEqual(await gauges(page, "PMs in use"), ["of 2"]);
  assert.equal(await page.locator('.pm:has-text("just added") .verdict').first().textContent(), "");
});

test("a heat map's colours mean one thing each", async (t) => {
  write({
    "few.csv": "vmid,cpu,mem,gpu,at,lt\n0,2,4,1,0,99\n1,7,4,0,1,99\n",
    "map.yaml": "cluster_args: {double_numa: false, groups: [{count: 10, cpu: 8, mem: 32, gpu: 2}, {count: 5, cpu: 8, mem: 32}]}\nenv_args: {requests: 2}\n",
  });
  const page = await view(t, "-config energy -config map.yaml -trace few.csv -policy first-fit -policy best-fit");
  /** @param {number} panel */
  const legend = (panel) => texts(page, `.panel:nth-child(${panel}) .scale > span`);
  await scrub(page, 1);
  assert.deepEqual(await legend(1), ["0%100%", "asleep", "no GPU allocated", "has no GPU", "chosen"]);
  const colours = await page.$$eval(".panel:first-child .scale .swatch:not(.outline)", (all) => all.map((swatch) => getComputedStyle(swatch).backgroundColor));
  assert.equal(new Set(colours).size, 3);
  await page.getByLabel("Colour").selectOption("Where it fits");
  assert.deepEqual(await legend(1), ["does not fit", "fits", "chosen"]);
  assert.deepEqual(await legend(2), ["worst scorebest", "does not fit", "chosen"]);
  await scrub(page, 2);
  assert.deepEqual(await legend(2), ["no VM to place"]);
});

test("a trained policy shows its scores", async (t) => {
  vmsched(`train -config fading ${QUICK} -set train.steps=5000 -set train.validations=1 -set train.validation_episodes=10 -out trained`);
  const page = await view(t, `-config fading ${QUICK} -policy trained -no-spread`);
  await scrub(page, 20);
  const scores = await rowsOf(page, ".ranking");
  assert.equal(scores.length, numberIn(await page.innerText(".ranking h4")));
  assert.match(scores[0].Place, /✓/);
  assert.ok(scores.every(({ Score }) => numberIn(Score) <= numberIn(scores[0].Score)));
});
