// Drives the pages that system/test_exchange.py has made, and compares them with the reports beside them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

const directory = process.env.XPROF_PAGES;
const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
after(() => browser.close());

/** The rows of a JSON report that lies beside the pages. */
function report(name) {
  return JSON.parse(readFileSync(`${directory}/${name}.json`, "utf8")).rows;
}

/** Waits until the page has handled its events and drawn the outcome. */
function settle(page) {
  return page.evaluate(async () => {
    await new Promise((done) => setTimeout(done, 20));
    await new Promise((done) => requestAnimationFrame(done));
    await new Promise((done) => requestAnimationFrame(done));
  });
}

/** The text of each cell in the visible rows of a list. */
function cellsOf(page, list) {
  const textsOf = (rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent));
  return page.$$eval(`#${list} .rows .row`, textsOf);
}

function stateOf(page) {
  return Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));
}

/** A test that also fails if the page logs anything, opens a dialog or uses the network. */
function scenario(title, address, steps) {
  test(title, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    const problems = [];
    page.setDefaultTimeout(20000);
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("dialog", (dialog) => problems.push(dialog.message()));
    page.on("request", (request) => {
      const isLocal = /^(file|data|blob):/.test(request.url());
      if (!isLocal) problems.push(request.url());
    });

    await page.goto(`file://${directory}/${address}`);
    await settle(page);
    await steps(page);
    assert.deepEqual(problems, []);
    await page.close();
  });
}

async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settle(page);
  }
}

/** The rows that "Download CSV" gives: depth, name, total, self and module. */
async function exported(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Download CSV")]);
  const lines = readFileSync(await download.path(), "utf8").trim().split("\n").slice(1);
  return lines.map((line) => line.match(/^(\d+),"(.*)",([\d.]+),([\d.]+),"(.*)"$/).slice(1));
}

/** In any order. */
function sameRows(ours, theirs) {
  assert.deepEqual(ours.map(String).sort(), theirs.map(String).sort());
}

/** The name and the total of each exported row just below the root. */
function flat(rows) {
  return rows.filter(([depth]) => depth === "1").map(([, name, total]) => [name, total]);
}

/** The same of a hotspots report. */
function hotspots(name, key = "Function") {
  return report(name).map((row) => [row[key], row["CPU Time"].toFixed(6)]);
}

scenario("the summary has its warnings first, and leads to the source", "shares.html", async (page) => {
  assert.match(await page.textContent(".summary > :first-child"), /^Warning.*exit code 3/);
  const cpuTime = report("summary").find((row) => row["Metric Name"] === "CPU Time")["Metric Value"];
  assert.ok(Math.abs(parseFloat(await page.textContent(".figure:has-text('CPU Time') b")) - cpuTime) < 0.00051);
  await page.dblclick("td:text-is('shared_leaf')");
  assert.equal(await page.textContent(".tools h2"), "shared_leaf");
});

scenario("the trees equal the reports", "shares.html#view=top-down", async (page) => {
  await page.click("text=Expand all");
  sameRows((await exported(page)).map(([depth, name, , self]) => [depth, name, self]),
    report("top-down").map((row) => [row.Depth, row["Function Stack"], row["CPU Time:Self"].toFixed(6)]));
  await page.click("#tab-bottom-up");
  await settle(page);
  sameRows(flat(await exported(page)), hotspots("hotspots"));
  await page.selectOption("#grouping", "Module");
  await settle(page);
  sameRows(flat(await exported(page)), hotspots("modules", "Module"));
});

scenario("a tree works by keyboard", "shares.html", async (page) => {
  await press(page, "4", "ArrowDown", "ArrowRight");
  assert.deepEqual((await cellsOf(page, "tree")).slice(1, 4).map(([name]) => name.slice(1)), ["shared_leaf", "heavy_caller", "light_caller"]);
  await press(page, "Enter");
  assert.equal(await page.textContent(".tools h2"), "shared_leaf");
});

scenario("the flame graph zooms, searches and inverts, and the URL keeps it", "shares.html#view=flame", async (page) => {
  await press(page, "/");
  await page.keyboard.type("HEAVY_");
  const share = report("top-down").find((row) => row["Function Stack"] === "heavy_caller")["CPU Time:Total"];
  assert.ok(Math.abs(parseFloat((await page.textContent("#found")).slice(3)) - share) < 0.051);
  await page.check("#invert");
  await settle(page);
  await page.click("#flame canvas", { position: { x: 50, y: 30 } });
  await page.waitForURL(/zoom=/);
  await page.reload();
  await settle(page);
  assert.deepEqual([await page.inputValue("#search"), await page.textContent(".status b")], ["HEAVY_", "shared_leaf"]);
  await press(page, "ArrowDown");
  assert.equal(await page.textContent(".status b"), "heavy_caller");
  await page.dblclick("#flame canvas", { position: { x: 50, y: 30 } });
  assert.equal(await page.textContent(".tools h2"), "shared_leaf");
});

scenario("source and assembly have the reports' heat, and follow each other", "shares.html#view=bottom-up", async (page) => {
  await page.dblclick(".name:has-text('with_inlined')");
  await settle(page);
  const shown = new Map((await cellsOf(page, "source")).map(([line, heat]) => [Number(line), parseFloat(heat) || 0]));
  const lines = report("lines").filter((row) => row["Source File"] === "shares.c");
  assert.ok(lines.length > 1 && lines.every((row) => Math.abs(shown.get(row["Source Line"]) - row["CPU Time"]) < 0.00051));
  assert.match(await page.textContent("#source [aria-selected=true]"), /HOT own/);
  await page.click("#source .code:has-text('HOT inlined')");
  const inlined = lines.find((row) => row.Source?.includes("HOT inlined"))["Source Line"];
  assert.equal(await page.textContent("#assembly [aria-selected=true] > :last-child"), `${inlined}`);
});

scenario("a range on the timeline filters the other views", "shares.html#view=timeline", async (page) => {
  const { x, y, width } = await page.locator(".track .chart").first().boundingBox();
  await page.mouse.move(x + width / 4, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + 10);
  await page.mouse.up();
  await page.waitForURL(/until=/);
  assert.ok(Math.abs(stateOf(page).until / stateOf(page).from - 2) < 0.1);
  for (const [end, seconds] of [["from", "0.12"], ["until", "0.24"]]) {
    await page.fill(`#${end}`, seconds);
    await press(page, "Enter");
  }
  await page.click("#tab-bottom-up");
  await settle(page);
  sameRows(flat(await exported(page)), hotspots("range"));
});

scenario("there are two themes, and nonsense in the URL does no harm", "shares.html#view=flame&metric=99&fn=x&from=9e9&zoom=1.2", async (page) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.click("#theme");
  await settle(page);
  assert.notEqual(await background(), light);
});

scenario("a name stays text", "hostile.html", async (page) => {
  const name = "</script><script>alert(1)</script>";
  assert.equal(await page.textContent(".card td"), name);
  await press(page, "2", "3", "4");
  assert.equal((await cellsOf(page, "tree"))[1][0].slice(1), name);
  await press(page, "5", "6");
  assert.equal(await page.locator("script").count(), 0);
});

scenario("the difference shows what grew", "difference.html#view=difference", async (page) => {
  for (let step = 0; step < 8 && (await page.textContent(".status b")) !== "suspect"; ++step) await press(page, "ArrowDown");
  assert.match(await page.textContent(".status"), /^suspect0\.\d+s .*was 0\.\d+s, beyond noise/);
});

scenario("a tree 10,000 deep can be followed to its end", "deep.html#view=top-down", async (page) => {
  await page.click("text=Expand all");
  assert.ok((await exported(page)).some(([depth, name]) => depth > 10000 && name.startsWith("bottom<")));
  await press(page, "2");
  await page.$eval("#flame", (flame) => (flame.scrollTop = 9990 * 20));
  await settle(page);
  await page.hover("#flame canvas", { position: { x: 30, y: 30 } });
  assert.equal(await page.textContent(".status b"), "descend");
});

scenario("a large result is folded, says so, and keeps each function's time", "large.html", async (page) => {
  assert.match(await page.textContent(".notice.folded"), /Folded frames/);
  await press(page, "4");
  sameRows(flat(await exported(page)), hotspots("large"));
});

scenario("a kernel has a track, and leads to its code", "kernels.html#view=timeline", async (page) => {
  assert.ok((await page.locator(".track button:has-text('queue')").count()) > 0);
  await page.selectOption("#metric", { label: "Device Time" });
  await page.click("#tab-bottom-up");
  await page.dblclick(".name:has-text('regions')");
  await settle(page);
  assert.ok((await cellsOf(page, "assembly")).some(([, heat]) => heat !== ""));
});
