// The pages of a fleet and of a plan.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE } from "./browsers.js";
import { assertShows, gauges, numberIn, readCSV, rowsOf, scrub, texts, tooltipAt, view, vmsched, write } from "./harness.js";

const FLEET = "-config fleet -set trace.vms=8000 -set env_args.moves=0.02 -policy first-fit -policy best-fit";

test("a fleet shows eval's values, and its waste adds up", async (t) => {
  vmsched(`eval ${FLEET} -per-episode episodes.csv`);
  const page = await view(t, FLEET, PHONE);
  await page.keyboard.press("End");
  const [results, on, bounds] = await Promise.all([rowsOf(page, "#results"), gauges(page, "PMs on now", "b"), gauges(page, "PMs on now")]);
  for (const [i, row] of readCSV("episodes.csv").entries()) {
    assertShows(results[i]["PMs on"], Number(row.pms_on));
    assertShows(results[2]["PMs on"], Number(row.bound));
    assertShows(results[i].Moves, Number(row.moves));
    assertShows(results[i].Shortfall, numberIn(results[i].Stranded) + numberIn(results[i].Pinned), 0.002);
    assertShows(on[i], Number(row.pms));
    assertShows((await gauges(page, "CPU"))[i], Number(row.used_cpu), 0.51);
    assert.equal((await texts(page, ".moves h4"))[i], `${row.moves} of ${row.moves} moves`);
  }
  const charts = page.locator("#fleet .u-over");
  assert.deepEqual(Object.keys(await tooltipAt(charts.first(), 0.5)).slice(1), ["first-fit", "best-fit", "bound"]);
  await page.locator("#fleet").getByLabel("Against").selectOption("Request");
  const { stranded, pinned } = await tooltipAt(charts.nth(1), 0.997);
  assertShows(on[0], numberIn(bounds[0]) + numberIn(stranded) + numberIn(pinned), 0.02);
});

test("stepping from move to move keeps the focus", async (t) => {
  const page = await view(t, FLEET);
  await page.focus("#move-0-next");
  await page.keyboard.press("Enter");
  assert.match(await page.locator(".decision").first().innerText(), /moved just before/);
  assert.equal(await page.evaluate(() => document.activeElement?.id), "move-0-next");
});

test("a picked PM shows the VMs that keep it on", async (t) => {
  // The window opens at VM 6. VMs 0 and 1 are on PM 0, and VM 2 outlives the trace on PM 1.
  const vms = [[70, 100, 0, 1000], [2, 2, 0, 4000], [20, 20, 1, ""], ...[2, 3, 4, 100, 200, 2000, 5000].map((at) => [20, 20, at, 0])];
  write({ "kept.csv": ["vmid,cpu,mem,at,lt", ...vms.map((vm, i) => [i, ...vm])].join("\n") });
  const page = await view(t, "-config fleet -trace kept.csv -policy first-fit");
  await page.fill("#pm", "0");
  assert.deepEqual((await rowsOf(page, ".tenants")).map(({ VM, Age, Stays }) => [VM, Age, Stays]), [["1", "1 min 40 s", "1 h 5 min"], ["0", "1 min 40 s", "15 min 0 s"]]);
  assert.match(await page.innerText(".tenants .head"), /kept on for 1 h 5 min by VM 1/);
  await page.fill("#pm", "1");
  assert.match(await page.innerText(".tenants .head"), /kept on past the end by 1 VM/);
  await scrub(page, 4);
  assert.deepEqual(await texts(page, ".pm > .head .muted"), ["off", "", "off"]);
});

test("a plan is seen before and after, and move by move", async (t) => {
  write({ "state.csv": "vm,pm,node,cpu,mem,age\nweb,alpha,0,4,8,60\ndb,beta,0,30,8,7200\ncache,beta,1,30,8,7200\njob,gamma,1,2,4,5\n" });
  const cluster = "-config fleet -state state.csv";
  vmsched(`plan ${cluster} -out plan.csv`);
  const [first, ...others] = readCSV("plan.csv");
  const page = await view(t, `${cluster} -plan plan.csv`, PHONE);
  assert.deepEqual((await rowsOf(page, "#results")).map((row) => [row.Cluster, row["PMs in use"], row["Empty PMs"]]), [["before", "3", "0"], ["after", "1", "2"]]);
  assert.deepEqual(await texts(page, ".decision b"), ["No move made", `${1 + others.length} moves made`]);
  await page.keyboard.press("Home");
  assert.equal((await texts(page, "#request > *"))[0], `id “${first.vm}”`);
  assert.equal((await texts(page, ".decision b"))[1], `Moved from ${first.from_pm}, node ${first.from_node} to ${first.to_pm}, node ${first.to_node}`);
  assert.deepEqual(await gauges(page, "PMs in use", "b"), ["3", "2"]);
  await page.fill("#pm", first.from_pm);
  assert.deepEqual(await texts(page, ".tenants h4"), [`1 VM on ${first.from_pm}`, `0 VMs on ${first.from_pm}`]);
});
