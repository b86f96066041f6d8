// Prints how long a page takes to load, and its slowest step from one view to the next.
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const page = await browser.newPage();

async function timeToShow(view) {
  const start = performance.now();
  await page.goto(`file://${process.argv[2]}#view=${view}`);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  return Math.round(performance.now() - start);
}

const load = await timeToShow("summary");
let slowest = 0;
for (const view of ["flame", "flame&inverted=true", "top-down", "bottom-up", "source", "timeline", "flame&from=3&until=9"]) {
  slowest = Math.max(slowest, await timeToShow(view));
}
console.log(`loads in ${load} ms, slowest view ${slowest} ms`);
await browser.close();
