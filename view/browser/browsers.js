import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

export const LAPTOP = { width: 1366, height: 768 };
export const PHONE = { width: 360, height: 740 };

/**
 * @param {string} variable One that may hold the program's path.
 * @param {string[]} names To look for on the PATH otherwise.
 */
function find(variable, names) {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((directory) => names.map((name) => join(directory, name)));
  const path = process.env[variable] ?? onPath.find(existsSync);
  if (!path) throw new Error(`${names[0]} is not on the PATH; install it or set ${variable}`);
  return path;
}

/** Starts a headless Chromium or, if $VMSCHED_BROWSER says so, Firefox. */
export function launch() {
  if (process.env.VMSCHED_BROWSER === "firefox") {
    // This channel drives an ordinary Firefox. From 1.65, Playwright sends a command that Firefox ESR 153 lacks.
    const executablePath = find("VMSCHED_FIREFOX", ["firefox-esr", "firefox"]);
    const firefoxUserPrefs = { "browser.sessionhistory.max_total_viewers": 0 }; // Playwright loses a page that Back restores from memory
    return firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs });
  }
  return chromium.launch({ executablePath: find("VMSCHED_CHROMIUM", ["chromium"]), args: ["--disable-gpu", "--disable-quic"] });
}
