import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Starts the headless browser that $VMSCHED_CHROMIUM names, or else the chromium on the PATH. */
export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, "chromium"));
  const executablePath = process.env.VMSCHED_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("chromium is not on the PATH; install it or set VMSCHED_CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export const LAPTOP = { width: 1366, height: 768 };
