// Runs vmsched in a scratch directory and opens its pages.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { LAPTOP, launch } from "./chromium.js";

/** @import {TestContext} from "node:test" */
/** @import {Page} from "playwright-core" */

const binary = process.env.VMSCHED ?? "vmsched";
const browser = await launch();
export const scratch = mkdtempSync(join(tmpdir(), "vmsched-view-"));
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** @param {string} args Separated by spaces. */
export const vmsched = (args) => execFileSync(binary, args.split(" "), { cwd: scratch, encoding: "utf8", stdio: "pipe" });

/** @param {string} name Of a CSV file in the scratch directory, with no quoted cells. */
export function readCSV(name) {
  const [head, ...rows] = readFileSync(join(scratch, name), "utf8").trim().split(/\r?\n/).map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(head.map((column, i) => [column, row[i]])));
}

/**
 * Opens a page. The test fails if the page logs anything, asks for anything but itself, or is
 * wider than a laptop.
 * @param {TestContext} t
 * @param {string} address
 */
async function open(t, address) {
  const page = await browser.newPage({ viewport: LAPTOP });
  /** @type {string[]} */
  const faults = [];
  page.setDefaultTimeout(20_000);
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(`request for ${request.url()}`));
  t.after(async () => {
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    await page.close();
    assert.deepEqual(faults, []);
    assert.ok(width <= LAPTOP.width, `the page is ${width} pixels wide`);
  });
  await page.goto(address);
  await page.waitForSelector("main section");
  return page;
}

/** @type {(t: TestContext, args: string) => Promise<Page>} Writes a page with `vmsched view` and opens it. */
export function view(t, args) {
  vmsched(`view ${args} -out page.html`);
  return open(t, pathToFileURL(join(scratch, "page.html")).href);
}

/** @type {(t: TestContext, args: string) => Promise<Page>} Opens the page that `vmsched view` serves. */
export async function serve(t, args) {
  const server = spawn(binary, ["view", ...args.split(" ")], { cwd: scratch, stdio: ["ignore", "pipe", "ignore"] });
  after(() => server.kill());
  const [address] = await once(createInterface(server.stdout), "line");
  return open(t, address);
}

/** @param {string | null} text Returns its first number. */
export const numberIn = (text) => Number(/-?[\d,]*\.?\d+/.exec(text ?? "")?.[0].replaceAll(",", ""));

/** @type {(page: Page, selector: string) => Promise<Record<string, string>[]>} A table's rows, by heading. */
export const rowsOf = (page, selector) =>
  page.locator(`${selector} table`).first().evaluate((/** @type {HTMLTableElement} */ table) => {
    const [head, ...rows] = Array.from(table.rows, (row) => Array.from(row.cells, (cell) => cell.textContent));
    return rows.map((row) => Object.fromEntries(head.map((column, i) => [column, row[i]])));
  });

/** @type {(shown: string | null, expected: number, tolerance?: number) => void} */
export const assertShows = (shown, expected, tolerance = 0.00051) =>
  assert.ok(Math.abs(numberIn(shown) - expected) <= tolerance, `the page shows "${shown}", not ${expected}`);
