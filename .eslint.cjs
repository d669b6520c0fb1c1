// For scripts/lint.
const {recommended} = require("@eslint/js").configs;
const {browser, node} = require("globals");

module.exports = [{
  files: ["**/*.js"],
  languageOptions: {ecmaVersion: 2022, globals: browser},
  rules: {
    ...recommended.rules,
    "eqeqeq": ["error", "always", {null: "ignore"}],
    "no-eval": "error",
    // A game's names must stay text.
    "no-restricted-properties":
      ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property => ({property}))],
    "no-var": "error",
    "one-var": ["error", "never"],
    "prefer-const": "error",
  },
}, {
  // They run in Node.js, and send some functions to the browser.
  files: ["tests/**/*.js"],
  languageOptions: {sourceType: "commonjs", globals: node},
}];
