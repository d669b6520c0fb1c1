// Addresses, history, the keyboard and small screens.
const assert = require("node:assert/strict");
const {it} = require("node:test");
const {
  back,
  click,
  drawn,
  focused,
  forward,
  inNewTab,
  laptop,
  navigate,
  open,
  phone,
  press,
  rows,
  scrolled,
  text,
} = require("./browser.js");

it("keeps search, sort, scroll and focus over Back, Forward and a reload", async () => {
  const tab = await open("many.html");
  const first = await rows();
  await navigate(() => tab.type("#search", "rock"));
  await click("#sort-VGPRs");
  const found = await rows();
  const link = tab.locator("#shaders tbody a").nth(40);
  const id = await link.getAttribute("id");
  await link.scrollIntoViewIfNeeded();
  const place = await scrolled();
  assert.ok(place > 500);
  await click(`#${id}`);
  assert.deepEqual([await focused(), await scrolled()], ["shader-title", 0]);
  assert.match(await text("#shader-body"), /vkrefit show many.jsonl [0-9a-f]{16}/);

  const state = async () => [await rows(), await tab.inputValue("#search"), await scrolled(), await focused()];
  await back();
  assert.deepEqual(await state(), [found, "rock", place, id]);
  await forward();
  assert.match(await text("#shader-title"), /^Rock/);
  await click("#to-list");
  assert.deepEqual(await state(), [found, "rock", place, id]);
  await back();
  await tab.reload();
  await drawn();
  await back();
  assert.deepEqual(await state(), [found, "rock", place, id]);
  // The sort, and then all of the typing.
  await back();
  await back();
  assert.deepEqual([await rows(), await tab.inputValue("#search")], [first, ""]);
});

it("opens a row in a new tab, and copies a link to a stage", async () => {
  const tab = await open("one.html", "#target=a660&search=grass");
  const other = await inNewTab("#shaders tbody a");
  assert.match(await other.innerText("#stages [aria-current]"), /^fragment/);
  assert.match(await other.innerText("#shader-body"), /a660[^]*mad\.f32[^]*navi21[^]*image_sample/);
  await other.close();

  await click("#shaders tbody td");
  await click("#stages a");
  await tab.click("#copy");
  await tab.waitForSelector("#copy:text('Copied')");
  const link = await tab.evaluate(() => navigator.clipboard.readText());
  await open("one.html", new URL(link).hash);
  assert.match(await text("#stages [aria-current]"), /^vertex/);
  assert.match(await text("#targets [aria-current]"), /a660\s+Adreno 660/);
  assert.match(await text("#origin"), /captured on Radeon/);
});

it("works by keyboard", async () => {
  const tab = await open("many.html");
  await tab.focus("#sort-Instructions");
  await press("Enter");
  await press("Enter");
  assert.equal(await focused(), "sort-Instructions");
  assert.match(await text("[aria-sort=ascending]"), /^Instructions/);
  await tab.keyboard.press("Tab");
  assert.match(await text("#tooltip"), /length of the machine code/);
  await tab.keyboard.press("Escape");
  assert.ok(await tab.isHidden("#tooltip"));

  await tab.focus("#lower-pager-Next");
  await press("Enter");
  assert.match(await text("#count"), /^51–100 of 800/);
  assert.equal(await focused(), await tab.getAttribute("#shaders tbody a", "id"));

  await tab.keyboard.press("/");
  await navigate(() => tab.keyboard.type("sky 12"));
  const [, second] = await rows();
  await tab.focus("#marker");
  await tab.keyboard.press("ArrowRight");
  await press("Enter");
  assert.ok(tab.url().endsWith(`pipeline=${second.pipeline}&stage=${second.stage}`));
});

it("follows a dot of the plot to its shader", async () => {
  const tab = await open("one.html");
  const [worst] = await rows();
  const {x, y, width, height} = await tab.locator("#marker").boundingBox();
  await tab.mouse.move(x + width / 2, y + height / 2);
  assert.ok((await text("#tooltip")).includes(`Cost ${worst.cells.Cost}`));
  await navigate(() => tab.mouse.click(x + width / 2, y + height / 2));
  assert.ok(tab.url().endsWith(`pipeline=${worst.pipeline}&stage=${worst.stage}`));
});

function cutOff() {
  const sticksOut = node => node.getBoundingClientRect().right > document.documentElement.clientWidth + 1;
  return [...document.querySelectorAll("main *")]
    .filter(sticksOut)
    .map(node => node.outerText)
    .slice(0, 3);
}

it("cuts nothing off on a laptop or a phone", async () => {
  for (const file of ["one.html", "two.html", "manyTwo.html"]) {
    const tab = await open(file);
    for (const view of ["list", "shader"]) {
      if (view === "shader") await click("#worst");
      for (const size of [laptop, phone]) {
        await tab.setViewportSize(size);
        assert.deepEqual(await tab.evaluate(cutOff), [], `${file}, ${view}, ${size.width}`);
      }
    }
  }
});

it("follows the dark mode, in the plot too", async () => {
  const tab = await open("one.html");
  const picture = () => document.querySelector("canvas").toDataURL();
  const light = await tab.evaluate(picture);
  await tab.emulateMedia({colorScheme: "dark"});
  await tab.waitForFunction(old => document.querySelector("canvas").toDataURL() !== old, light);
  assert.equal(await tab.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(17, 20, 28)");
  await tab.emulateMedia({colorScheme: "light"});
});
