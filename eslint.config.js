import js from "@eslint/js";

const globals = [
  "AbortController",
  "CSS",
  "ImageData",
  "ResizeObserver",
  "TextDecoder",
  "URL",
  "URLSearchParams",
  "addEventListener",
  "clearTimeout",
  "console",
  "devicePixelRatio",
  "document",
  "fetch",
  "getSelection",
  "history",
  "localStorage",
  "location",
  "performance",
  "scrollTo",
  "scrollY",
  "setTimeout",
  "uPlot",
];
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  { ignores: ["**/vendor/", "build*/", ".tools/"] },
  js.configs.recommended,
  {
    files: ["daemon/http/page/*.js", "src/report/page/*.js"],
    languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) },
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({
          property,
          message: "Names must stay text: use el().",
        })),
      ],
    },
  },
];
