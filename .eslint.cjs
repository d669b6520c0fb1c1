// For scripts/lint. The page's parts run as one script, so each sees the others' top-level names.
const fs = require("fs");
const {recommended} = require("@eslint/js").configs;
const {browser} = require("globals");

const page = `${__dirname}/tool/page/web`;
const topLevelNames = fs.readdirSync(page).filter(name => name.endsWith(".js")).flatMap(name =>
  [...fs.readFileSync(`${page}/${name}`, "utf8").matchAll(/^(?:const|let|(?:async )?function) (\w+)/gm)]
    .map(match => match[1]));

module.exports = [{
  files: ["**/*.js"],
  languageOptions: {
    ecmaVersion: 2022,
    sourceType: "script",
    globals: {...browser, ...Object.fromEntries(topLevelNames.map(name => [name, "readonly"]))},
  },
  rules: {
    ...recommended.rules,
    "eqeqeq": ["error", "always", {null: "ignore"}],
    "no-eval": "error",
    "no-global-assign": "off",
    "no-redeclare": ["error", {builtinGlobals: false}],
    // A game's names must stay text.
    "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property => ({property}))],
    "no-unused-vars": ["error", {vars: "local"}],
    "no-var": "error",
    "prefer-const": "error",
  },
}];
