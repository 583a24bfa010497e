import js from "@eslint/js";

const globals = [
  "AbortController",
  "FormData",
  "ImageData",
  "ResizeObserver",
  "TextDecoder",
  "URLSearchParams",
  "addEventListener",
  "console",
  "devicePixelRatio",
  "document",
  "fetch",
  "getSelection",
  "location",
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
