// Runs vmsched in a scratch directory and opens its pages.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { LAPTOP, launch } from "./browsers.js";

/** @import {TestContext} from "node:test" */
/** @import {Locator, Page} from "playwright-core" */

const binary = process.env.VMSCHED ?? "vmsched";
const browser = await launch();
const tab = await browser.newPage(); // a new one for each test would take most of the time
/** @type {string[]} */
const faults = [];
let site = "";
tab.setDefaultTimeout(20_000);
tab.on("console", (message) => faults.push(message.text()));
tab.on("pageerror", (error) => faults.push(String(error.stack)));
tab.on("request", (request) => request.url().startsWith(site) || request.url().startsWith("data:") || faults.push(`request for ${request.url()}`));

export const scratch = mkdtempSync(join(tmpdir(), "vmsched-view-"));
/** @type {import("node:child_process").ChildProcess[]} */
const children = [];
after(async () => {
  await browser.close();
  children.forEach((child) => child.kill("SIGKILL"));
  rmSync(scratch, { recursive: true });
});

/** @param {string} args Separated by spaces. */
export const vmsched = (args) => execFileSync(binary, args.split(" "), { cwd: scratch, encoding: "utf8", stdio: "pipe" });

/** @param {string} args Starts vmsched, which is ended after the tests at the latest. */
export function start(args) {
  const child = spawn(binary, args.split(" "), { cwd: scratch, stdio: ["ignore", "pipe", "ignore"] });
  children.push(child);
  return child;
}

/** @param {Record<string, string>} files By their paths in the scratch directory. */
export function write(files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    writeFileSync(join(scratch, name), text);
  }
}

/** @param {string} name Of a CSV file in the scratch directory, with no quoted cells. */
export function readCSV(name) {
  const [head, ...rows] = readFileSync(join(scratch, name), "utf8").trim().split(/\r?\n/).map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(head.map((column, i) => [column, row[i]])));
}

/**
 * Opens a page. The test fails if the page logs anything, asks for anything but itself, or is wider
 * than the screen.
 * @param {TestContext} t
 * @param {string} address
 * @param {typeof LAPTOP} screen
 */
async function open(t, address, screen) {
  t.after(async () => {
    const width = await tab.evaluate(() => document.documentElement.scrollWidth);
    assert.deepEqual(faults.splice(0), []);
    assert.ok(width <= screen.width, `the page is ${width} pixels wide`);
  });
  await tab.goto("about:blank");
  await tab.setViewportSize(screen);
  await tab.mouse.move(0, 0);
  site = address;
  await tab.goto(address);
  await tab.waitForSelector("main section");
  return tab;
}

/** @type {Map<string, string>} The file that each command has written. */
const written = new Map();

/** @type {(t: TestContext, args: string, screen?: typeof LAPTOP) => Promise<Page>} Writes a page with `vmsched view` and opens it. */
export function view(t, args, screen = LAPTOP) {
  if (!written.has(args)) {
    const name = `page-${written.size}.html`;
    vmsched(`view -out ${name} ${args}`);
    written.set(args, name);
  }
  return open(t, pathToFileURL(join(scratch, String(written.get(args)))).href, screen);
}

/** @type {(t: TestContext, args: string, screen?: typeof LAPTOP) => Promise<Page>} Opens the page that `vmsched view` serves. */
export async function serve(t, args, screen = LAPTOP) {
  const [address] = await once(createInterface(start(`view ${args}`).stdout), "line");
  return open(t, address, screen);
}

export const QUICK = "-set trace.vms=20000 -set eval.episodes=20";
export const PAIR = `${QUICK} -policy pack-balance -policy best-fit`;

/** @param {Page} page */
export const frameOf = async (page) => Number(await page.inputValue("#timeline"));

/** @type {(page: Page, frame: number) => Promise<void>} */
export const scrub = (page, frame) =>
  page.evaluate((frame) => {
    const timeline = /** @type {HTMLInputElement} */ (document.getElementById("timeline"));
    timeline.valueAsNumber = frame;
    timeline.dispatchEvent(new Event("input"));
  }, frame);

/** @type {(page: Page, selector: string) => Promise<string[]>} The text of each match, with plain spaces. */
export const texts = async (page, selector) => (await page.locator(selector).allTextContents()).map((text) => text.replaceAll("\u00a0", " "));

/** @type {(page: Page, name: string, part?: string) => Promise<string[]>} One gauge's detail, or another part, in each panel. */
export const gauges = (page, name, part = "small") => texts(page, `.gauge:has(> :text-is("${name}")) ${part}`);

/** @type {(element: Locator, across: number, down?: number) => Promise<[number, number]>} Moves the pointer to shares of an element's size. */
export async function point(element, across, down = 0.5) {
  const { x, y, width, height } = await element.evaluate(async (target) => {
    target.scrollIntoView({ block: "center" });
    await new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)));
    return target.getBoundingClientRect().toJSON();
  });
  /** @type {[number, number]} */
  const at = [Math.round(x + across * width), Math.round(y + down * height)];
  await element.page().mouse.move(...at, { steps: 2 });
  return at;
}

/** @param {Locator} element Double-clicks on its middle. */
export async function doubleClick(element) {
  await element.page().mouse.dblclick(...(await point(element, 0.5)));
  if (process.env.VMSCHED_BROWSER !== "firefox") return;
  // Firefox takes its driver's two clicks for single ones, so the rest of a double-click is added.
  await element.dispatchEvent("click", { detail: 2 });
  await element.dispatchEvent("dblclick");
}

/** @type {(element: Locator, across: number) => Promise<Record<string, string>>} The rows of the tooltip there, by name. */
export async function tooltipAt(element, across) {
  await point(element, across);
  await element.page().waitForSelector("#tooltip");
  return Object.fromEntries(await element.page().$$eval("#tooltip > div", (rows) => rows.map((row) => [row.firstChild?.textContent, row.lastChild?.textContent])));
}

/** @param {string | null} text Returns its first number. */
export const numberIn = (text) => Number(/-?[\d,]*\.?\d+/.exec(text ?? "")?.[0].replaceAll(",", ""));

/** @type {(page: Page, selector: string) => Promise<Record<string, string>[]>} A table's rows, by heading. */
export const rowsOf = (page, selector) =>
  page.locator(`${selector} table`).first().evaluate((/** @type {HTMLTableElement} */ table) => {
    const [head, ...rows] = Array.from(table.rows, (row) => Array.from(row.cells, (cell) => cell.textContent.replaceAll("\u00a0", " ")));
    return rows.map((row) => Object.fromEntries(head.map((column, i) => [column, row[i]])));
  });

/** @type {(shown: string | null, expected: number, tolerance?: number) => void} */
export const assertShows = (shown, expected, tolerance = 0.00051) =>
  assert.ok(Math.abs(numberIn(shown) - expected) <= tolerance, `the page shows "${shown}", not ${expected}`);
