// Names that look like markup, links to what is not there, and logs with little in them.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const {it} = require("node:test");
const {click, open, rows, show, text} = require("./browser.js");
const {markup, vkrefit} = require("./samples.js");

it("keeps names and source as text", async () => {
  const tab = await open("one.html", `#search=${encodeURIComponent(markup)}`);
  assert.equal((await rows()).length, 2);
  await click("#shaders tbody a");
  assert.equal(await text("#shader-title"), `grass ${markup}`);
  assert.ok((await text(".listing")).includes(`color = a; // ${markup}`));
  assert.equal(await tab.locator("img").count(), 0);
});

it("names no address, and holds the licence of jsdiff", () => {
  const page = fs.readFileSync("two.html", "utf8");
  assert.doesNotMatch(page, /https?:/);
  assert.match(page, /Kevin Decker[^]*Redistribution and use/);
});

it("says what a link names that the report lacks", async () => {
  await open("one.html", "#pipeline=0123456789abcdef");
  assert.match(await text("#notices"), /Pipeline “0123456789abcdef” is not in this report/);
  await click("#to-list");
  const [{pipeline}] = await rows();
  await show({pipeline: pipeline.slice(0, 8), stage: "mesh"});
  assert.match(await text("#notices"), /no stage “mesh”/);
  await open("one.html", "#target=%3Cb%3E&sort=%&stage=x&limit=y&show=constructor&order=toString&page=99");
  assert.equal((await text("#notices")).match(/This report has no/g).length, 5);
  assert.equal((await rows()).length, 7);
});

it("lists stages that have no figures", async () => {
  const stages = [
    {stage: "vertex", status: "invalid", reason: "bad id"},
    {stage: "miss", status: "pending"},
    {stage: "miss", status: "optimized", validator_message: "misplaced phi"},
  ];
  fs.writeFileSync(
    "bare.jsonl",
    [
      {pipeline: "a", stages},
      {pipeline: "b", stages: []},
    ]
      .map(record => `${JSON.stringify({format: 1, ...record})}\n`)
      .join(""),
  );
  for (const logs of [["bare.jsonl"], ["bare.jsonl", "bare.jsonl"]]) {
    vkrefit("report", ...logs, "-o", "bare.html");
    await open("bare.html");
    assert.deepEqual(
      (await rows()).map(row => row.stage),
      ["vertex", "miss", "miss-2"],
    );
    assert.match((await rows())[0].text, /invalid: bad id/);
    await click("#shaders tbody tr:last-child a");
    assert.match(await text("#validator"), /misplaced phi/);
  }
  await show({pipeline: "b"});
  assert.match(await text("#notices"), /no stages/);
});
