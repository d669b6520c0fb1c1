// The page and the command give the same order, matches and totals.
const assert = require("node:assert/strict");
const {it} = require("node:test");
const {navigate, open, rows, text} = require("./browser.js");
const {vkrefit} = require("./samples.js");

const plain = figure => figure.replaceAll(",", "").replace("→", "->").replace("−", "-");

// The text report's stages, by pipeline and stage: [cost, instructions, registers, waves].
function listed(...options) {
  const stages = new Map();
  let pipeline = null;
  for (const line of vkrefit("report", "many.jsonl", "--top", "0", ...options).split("\n")) {
    pipeline = /^ {2}([0-9a-f]{16}) /.exec(line)?.[1] ?? pipeline;
    const [, stage, figures] = /^ {4}(vertex|fragment)((?: +\d+){4})/.exec(line) ?? [];
    if (stage) stages.set(`${pipeline} ${stage}`, figures.trim().split(/ +/));
  }
  return stages;
}

const show = (tab, fields) =>
  navigate(() =>
    tab.evaluate(
      hash => {
        location.hash = hash;
      },
      `${new URLSearchParams(fields)}`,
    ),
  );

it("sorts, searches and plots the stages that the command lists", async () => {
  const tab = await open("many.html");
  const questions = [
    {sort: "Latency"},
    {sort: "Instrs", stage: "vertex"},
    {target: "a660", sort: "instructions", search: "TREE"},
    {search: "9e3779b1"},
    {search: "fragment"},
  ];
  for (const {target = "navi21", sort = "Instrs", search, stage} of questions) {
    const filter =
      search === "fragment" ? ["--stage", search] : search ? ["--match", search] : stage ? ["--stage", stage] : [];
    const expected = listed("--targets", target, "--sort", sort, ...filter);
    await show(tab, {target, sort, search: search ?? "", stage: stage ?? ""});
    const shown = await rows();
    const question = `${target} ${sort} ${filter}`;
    for (const row of shown)
      assert.deepEqual(
        Object.values(row.cells).slice(0, 4).map(plain),
        expected.get(`${row.pipeline} ${row.stage}`),
        question,
      );
    const order = [...new Set(shown.map(row => row.pipeline))];
    assert.deepEqual(
      order,
      [...new Set([...expected.keys()].map(key => key.split(" ")[0]))].slice(0, order.length),
      question,
    );
    assert.match(await text("#count"), new RegExp(`\\b${expected.size} (matching )?shaders`), question);
    assert.match(await text("#plot-note"), new RegExp(`^${expected.size} shaders`), question);
  }
});

it("takes its first sort from the command", async () => {
  vkrefit("report", "after", "--sort", "waves", "-o", "sorted.html");
  await open("sorted.html");
  assert.match(await text("[aria-sort=ascending]"), /^Waves/);
});

// The cells of one column of the totals.
async function totals(tab, column) {
  const cells = await tab.$$eval(`#totals tbody td:nth-of-type(${column})`, list => list.map(cell => cell.textContent));
  return cells.map(plain);
}

it("has the command's totals", async () => {
  for (const [file, ...logs] of [
    ["two.html", "before", "after"],
    ["manyTwo.html", "many.jsonl", "edited.jsonl"],
  ]) {
    const tab = await open(file);
    const formats = [
      ["fossil-db", "navi21", 2, /^\w+: (\d+ -> \d+) \(([-+\d.]+%)/gm],
      ["shader-db", "a660", 1, /^total .*: (\d+ -> \d+) \((?!0.00)(-?[\d.]+%)/gm],
      ["shader-db", "a660", 2, /^.* in affected programs: (\d+ -> \d+) \((?!0.00)(-?[\d.]+%)/gm],
    ];
    for (const [format, target, column, pattern] of formats) {
      await show(tab, {target, page: column});
      const expected = [...vkrefit("report", ...logs, "--format", format).matchAll(pattern)];
      const shown = await totals(tab, column);
      assert.ok(expected.length >= 3);
      for (const [line, step, percent] of expected)
        assert.ok(shown.includes(`${step} ${percent.replace(/^(?=\d)/, "+")}`), `${file}: ${line} is not in ${shown}`);
    }
  }
});
