import js from "@eslint/js";

// tsc knows the browser's globals, and finds undefined names.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } }];
