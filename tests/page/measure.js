// Times the page of one large log, and of two. Takes the number of pipelines, which have two stages and two targets.
const fs = require("node:fs");
const browser = require("./browser.js");
const {writePages} = require("./samples.js");

async function measure(file, tab) {
  const session = await tab.context().newCDPSession(tab);
  await session.send("Performance.enable", {timeDomain: "threadTicks"});
  const metric = async name =>
    (await session.send("Performance.getMetrics")).metrics.find(item => item.name === name).value;
  const steps = {
    Load: () => browser.open(file),
    "First key of a search": () => browser.navigate(() => tab.type("#search", "r")),
    "Next key": () => browser.navigate(() => tab.type("#search", "o")),
    "Show all again": () => browser.click("#show-all"),
    "Sort by a statistic": () => browser.click("#sort-Instructions"),
    "Sort by name": () => browser.click("#sort-name"),
    "Next page": () => browser.click("#pager-Next"),
    "Open a shader": () => browser.click("#shaders tbody a"),
    Back: browser.back,
    "Other target": () => browser.click("#to-target-1"),
  };
  console.log(
    `\n${file}, ${(fs.statSync(file).size / 2 ** 20).toFixed(0)} MiB\n\n| Step | Wall | The page's thread |\n|---|---|---|`,
  );
  for (const [name, step] of Object.entries(steps)) {
    const [start, busy] = [performance.now(), name === "Load" ? 0 : await metric("TaskDuration")];
    await step();
    await tab.evaluate(() => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve))));
    const [wall, work] = [performance.now() - start, 1000 * ((await metric("TaskDuration")) - busy)];
    console.log(`| ${name} | ${wall.toFixed(0)} ms | ${work.toFixed(0)} ms |`);
  }
}

async function main() {
  writePages(Number(process.argv[2] ?? 100000));
  await browser.launch();
  for (const file of ["many.html", "manyTwo.html"]) await measure(file, await browser.open("one.html"));
  browser.expectNoProblems();
}

main().finally(browser.close);
