// One Chromium, and a tab that is used as a reader would use it.
const assert = require("node:assert/strict");
const {pathToFileURL} = require("node:url");
const {chromium} = require("playwright-core");

const desktop = {width: 1440, height: 900};
const laptop = {width: 1024, height: 768};
const phone = {width: 390, height: 844};
const problems = [];
let browser = null;
let context = null;
let tab = null;

async function launch() {
  browser = await chromium.launch({executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"]});
  context = await browser.newContext({permissions: ["clipboard-read", "clipboard-write"]});
  context.on("weberror", error => problems.push(error.error().stack));
  context.on("console", message => problems.push(message.text()));
  context.on("request", request => request.url().startsWith("file:") || problems.push(`asks for ${request.url()}`));
  tab = await context.newPage();
}

async function drawn(page = tab) {
  await page.waitForFunction(() => document.querySelector("main").ariaBusy === "false", null, {polling: 5});
}

async function open(file, hash = "", viewport = desktop) {
  await tab.setViewportSize(viewport);
  await tab.goto("about:blank");
  await tab.goto(pathToFileURL(file) + hash);
  await drawn();
  return tab;
}

// Does something that leads to another address, and waits for its view.
async function navigate(action) {
  const from = tab.url();
  await action();
  await tab.waitForFunction(old => location.href !== old, from, {polling: 5});
  await drawn();
}

// As a middle click does.
async function inNewTab(selector) {
  const [other] = await Promise.all([context.waitForEvent("page"), tab.click(selector, {button: "middle"})]);
  await other.waitForURL(/#/);
  await drawn(other);
  return other;
}

// The table's rows: {pipeline, stage, cells}, with the cells' text by their column's label.
function rows() {
  return tab.$$eval("#shaders tbody tr", list =>
    list.map(row => ({
      ...Object.fromEntries(new URLSearchParams(row.querySelector("a").hash.slice(1))),
      text: row.textContent,
      cells: Object.fromEntries(
        [...row.querySelectorAll("[data-label]")].map(cell => [cell.dataset.label, cell.textContent]),
      ),
    })),
  );
}

module.exports = {
  desktop,
  laptop,
  phone,
  launch,
  drawn,
  open,
  navigate,
  inNewTab,
  rows,
  close: () => browser?.close(),
  click: selector => navigate(() => tab.click(selector)),
  press: key => navigate(() => tab.keyboard.press(key)),
  show: fields => navigate(() => tab.evaluate(hash => location.assign(hash), `#${new URLSearchParams(fields)}`)),
  back: () => navigate(() => tab.evaluate(() => history.back())),
  forward: () => navigate(() => tab.evaluate(() => history.forward())),
  text: selector => tab.innerText(selector),
  focused: () => tab.evaluate(() => document.activeElement.id),
  scrolled: () => tab.evaluate(() => scrollY),
  expectNoProblems: () => assert.deepEqual(problems.splice(0), []),
};
