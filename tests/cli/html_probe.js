// Added to a report by html.sh. It uses the page only as a user can, and posts the outcome to the outer page.

const all = selector => [...document.querySelectorAll(selector)];
const tableRows = () => all("#pipelines tbody tr");
const press = (selector, text) => all(selector).find(node => node.textContent === text).click();

function expect(condition, what) {
  if (!condition)
    throw new Error(what);
}

function type(text) {
  const box = document.querySelector("#search");
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

async function openFirstRow() {
  const dialog = document.querySelector("dialog");
  const opened = new Promise(resolve => new MutationObserver(resolve).observe(dialog, {attributes: true}));
  tableRows()[0].click();
  await opened;
  return all("dialog pre");
}

function expectPlot() {
  const canvas = document.querySelector("canvas");
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  expect(pixels.some((red, i) => i % 4 === 0 && pixels[i + 3] > 128 && Math.abs(red - pixels[i + 2]) > 60), "no dot is drawn");
}

async function single() {
  expect(tableRows().length === 2 && tableRows()[0].textContent.includes("<img src=x"), "the costliest is not first");
  expectPlot();
  const [amd, adreno] = await openFirstRow();
  expect(amd.textContent.includes("v_sin_f32") && adreno.textContent.includes("mad.f32"), "a listing is missing");
  expect(document.querySelector("dialog").textContent.includes("misplaced phi"), "the validator's message is missing");
  expect(document.querySelector("main").innerText.includes("captured on Radeon"), "the GPU is not named");
  expect(all("img").length === 0, "a name became markup");
  press("button", "Close");
  press("th button", "Cost");
  expect(tableRows()[0].textContent.includes("plain"), "sorting does nothing");
  press("#targets button", "a660");
  expect(document.querySelector("thead").textContent.includes("Instruction Count"), "the target did not change");
}

async function comparison() {
  const [before, after] = await openFirstRow();
  expect(!before.textContent.includes("v_fma") && after.textContent.includes("v_fma"), "the listings are not each log's");
  expect(before.children.length === after.children.length && all("dialog .removed").length, "the lines are not aligned");
  document.querySelector("#option").click();
  expect(tableRows().length === 1, "an unchanged pipeline stays");
}

async function large() {
  expect(tableRows()[0].textContent.includes("pipeline 20000") && all("*").length < 3000, "the table is not paged");
  expectPlot();
  press("button", "Next");
  expect(tableRows()[0].textContent.includes("pipeline 19950"), "paging does nothing");
  type("PIPELINE 12345");
  expect(tableRows().length === 1, "searching does nothing");
  await openFirstRow();
  expect(document.querySelector("dialog").textContent.includes("vkrefit show"), "no way to the listing is given");
}

function probe(test) {
  addEventListener("load", () => test().then(() => "passed", error => error.stack)
                                       .then(outcome => parent.postMessage(`${test.name}: ${outcome}`, "*")));
}
