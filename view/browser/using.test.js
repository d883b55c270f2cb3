// A replay can be used: by pointer, by keyboard, by address and on a phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE } from "./browsers.js";
import { PAIR, QUICK, assertShows, doubleClick, frameOf, gauges, numberIn, point, readCSV, rowsOf, scrub, serve, texts, tooltipAt, view, vmsched, write } from "./harness.js";

/** @import {Page} from "playwright-core" */

const EXPANSION = `-config expansion ${PAIR}`;
const HUNDRED = `-config rejecting -set cluster_args.N=100 -set env_args.warmup=0 ${QUICK} -policy first-fit -policy best-fit -no-spread`;
const SPREAD = `-config recovering ${QUICK} -set eval.episodes=200 -policy best-fit -start 5`;

/** @param {Page} page */
const focused = (page) => page.evaluate(() => document.activeElement?.id);

test("it plays, pauses, steps and scrubs", async (t) => {
  const page = await view(t, EXPANSION);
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

  const panels = page.locator(".stage");
  await scrub(page, 300);
  const onTheWayThere = await panels.innerText();
  for (const key of ["+", "+", "+", "+", "+", "Space"]) await page.keyboard.press(key);
  await page.waitForSelector('#position:text("End")');
  assert.notEqual(await panels.innerText(), onTheWayThere);
  await scrub(page, 300);
  assert.equal(await panels.innerText(), onTheWayThere);

  await page.getByLabel("Against").selectOption("Time");
  await page.mouse.click(...(await point(page.locator("#trends .u-over").first(), 0.9)));
  await page.waitForSelector('#position:not(:text("Request 301 "))');
});

test("it jumps to the first decision where the policies differ", async (t) => {
  const page = await view(t, `-config expansion ${QUICK} -no-spread -policy first-fit -policy best-fit -policy first-fit`);
  const choices = async () => new Set(await page.locator(".decision b").allTextContents()).size;
  await page.click("#difference");
  const difference = await frameOf(page);
  assert.ok(difference > 0);
  assert.equal(await choices(), 2);
  await scrub(page, difference - 1);
  assert.equal(await choices(), 1);
});

test("a heat map is drilled into, in light and dark", async (t) => {
  const page = await view(t, HUNDRED);
  const canvas = page.locator(".heatmap canvas").first();
  const picture = () => canvas.evaluate((/** @type {HTMLCanvasElement} */ element) => element.toDataURL());
  await page.keyboard.press("End");
  assert.deepEqual(await gauges(page, "PMs in use"), ["of 100", "of 100"]);
  await page.mouse.click(...(await point(canvas, 0.08, 0.1)));
  assert.deepEqual(await texts(page, ".pm > .head b"), ["PM 1", "PM 1"]);
  const cores = (await rowsOf(page, ".tenants")).reduce((sum, vm) => sum + numberIn(vm.Size), 0);
  const [first, , second] = (await texts(page, ".amount")).map(numberIn);
  assert.ok(cores > 0);
  assert.equal(cores, first + second);
  const light = await picture();
  await page.keyboard.press("t");
  assert.notEqual(await picture(), light);
  await page.keyboard.press("t");
});

test("the PM box keeps what is typed, and a list keeps its place", async (t) => {
  const page = await view(t, HUNDRED);
  await page.click("#play");
  await page.locator("#pm").pressSequentially("150", { delay: 60 });
  assert.equal(await page.inputValue("#pm"), "150");
  assert.match(await page.innerText(".tenants"), /There is no PM 150. The 100 PMs are 0 to 99/);
  assert.equal(await page.locator(".tenants table, .pm:visible").count(), 0);

  await scrub(page, 500);
  await page.fill("#pm", "0");
  const list = page.locator(".tenants .rows").first();
  await list.evaluate((rows) => rows.scrollTo(0, 60));
  await scrub(page, 501);
  assert.equal(await list.evaluate((rows) => rows.scrollTop), 60);
});

test("on a phone nothing is cut off, and the policies are side by side", async (t) => {
  const id = "0f8fad5b-d9cb-469f-a165-70867728950e-0f8fad5b-d9cb-469f-a165";
  write({ "phone.csv": `vmid,cpu,mem,at,lt\nfirst,1,2,0,999999\n${id},64,128,86399,99\n` });
  const page = await view(t, "-config recovering -trace phone.csv -policy first-fit -policy best-fit", PHONE);
  await scrub(page, 1);
  assert.deepEqual(await texts(page, "#request > *"), ["VM 1", "64 cores, 128 GB", `id “${id}”`, "half on each node", "arrives at 23 h 59 min"]);
  await page.fill("#pm", "0");
  assert.equal((await rowsOf(page, ".tenants"))[0].Age, "23 h 59 min");
  const cut = await page.$$eval(".transport *, .stage *", (all) =>
    all
      .filter((element) => element.textContent && !element.matches("option, select") && !element.closest(".marks"))
      .filter((element) => element.getBoundingClientRect().right > innerWidth || (element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1))
      .map((element) => `${element.className}: ${element.textContent}`),
  );
  assert.deepEqual(cut, []);
  const [left, right] = await page.$$eval(".panel .pms", (all) => all.map((cards) => cards.getBoundingClientRect().top));
  assert.equal(left, right);
});

test("on a phone tooltips stay on the screen, and the keys serve what has the focus", async (t) => {
  const page = await view(t, HUNDRED, PHONE);
  await scrub(page, 900);
  for (const target of [page.locator(".heatmap canvas").last(), page.locator("#trends .u-over").first()]) {
    for (const across of [0.1, 0.45, 0.8]) {
      await tooltipAt(target, across);
      const box = await page.$eval("#tooltip", (tooltip) => tooltip.getBoundingClientRect().toJSON());
      assert.ok(box.left >= 0 && box.right <= PHONE.width && box.top >= 0 && box.bottom <= PHONE.height, JSON.stringify(box));
    }
  }

  await page.focus("#results .scroller");
  await page.keyboard.press("ArrowRight");
  await page.waitForFunction(() => Number(document.querySelector("#results .scroller")?.scrollLeft) > 0);
  assert.equal(await frameOf(page), 900);

  await page.focus("#forward");
  await page.keyboard.press("Space");
  await page.waitForTimeout(200);
  assert.equal(await frameOf(page), 901);

  // The PM box lies under the bar, and the focus comes back to it from below.
  await page.focus(".ranking .rows");
  await page.$eval("#pm", (box) => scrollBy(0, box.getBoundingClientRect().top - 10));
  await page.keyboard.press("Shift+Tab");
  assert.equal(await focused(page), "pm");
  await page.waitForFunction(() => Number(document.getElementById("pm")?.getBoundingClientRect().top) >= Number(document.querySelector(".transport")?.getBoundingClientRect().bottom));
});

for (const [mode, show] of Object.entries({ "a file": view, "the server": serve })) {
  test(`${mode} opens the worst episode, and Back and Reload keep the place`, async (t) => {
    vmsched(`eval -config recovering ${QUICK} -set eval.episodes=200 -policy best-fit -per-episode episodes.csv`);
    const worst = readCSV("episodes.csv").reduce((a, b) => (Number(b.shortfall) > Number(a.shortfall) ? b : a));
    const page = await show(t, SPREAD);
    await scrub(page, 41);
    await page.fill("#pm", "3");
    await page.waitForFunction(() => location.hash === "#request=42&pm=3");
    await page.reload();
    await page.waitForSelector('#position:text("Request 42 ")');
    assert.equal(await page.inputValue("#pm"), "3");

    await page.locator(".worst a").first().click();
    await page.waitForSelector(".chip.current");
    assertShows(await page.innerText("h1"), Number(worst.start));
    assertShows((await rowsOf(page, "#results"))[0].Shortfall, Number(worst.shortfall));
    assert.match(await page.innerText("#position"), /^End/);
    await page.evaluate(() => void setTimeout(() => history.back(), 200)); // the call must return before its page goes
    await page.waitForSelector('#position:text("Request 42 ")');
  });
}

test("a double-click on the spread zooms out, and a click offers the episode", async (t) => {
  const page = await serve(t, SPREAD);
  const dots = page.locator("#spread .u-over").last();
  const firstAtLeft = async () => numberIn(Object.keys(await tooltipAt(dots, 0.02))[0]);
  const whole = await firstAtLeft();
  await point(dots, 0.6);
  await page.mouse.down();
  await point(dots, 0.9);
  await page.mouse.up();
  assert.ok((await firstAtLeft()) > whole);
  await doubleClick(dots);
  await page.waitForTimeout(400);
  assert.equal(await firstAtLeft(), whole);
  assertShows(await page.innerText("h1"), 5);

  await page.mouse.click(...(await point(dots, 0.5)));
  const offered = numberIn(await page.innerText("#advice a"));
  await page.click("#advice a");
  await page.waitForSelector(`h1:text("VM ${offered.toLocaleString("en")}")`);
});

test("a file says so when it does not hold an episode", async (t) => {
  const page = await view(t, SPREAD);
  await page.goto(`${page.url()}?start=77`);
  assert.match(await page.innerText("#missing"), /does not hold the episode from VM 77/);
  assert.equal(await page.locator(".panel").count(), 0);
  await page.locator("#missing a").first().click();
  await page.waitForSelector('h1:text("from VM 5")');
});
