// Makes the one HTML file that limber embeds, and prints it.

import { readFileSync } from "node:fs";
import { buildSync } from "esbuild";

/** @param {string} file */
const read = (file) => readFileSync(file, "utf8");

/** @param {string} file */
function bundle(file) {
  const options = { bundle: true, minify: true, write: false, lineLimit: 500, target: "es2022" };
  return buildSync({ ...options, entryPoints: [file], legalComments: "none" }).outputFiles?.[0].text ?? "";
}

const notice = `/* This page contains three.js.\n\n${read("node_modules/three/LICENSE")}*/\n`;
/** @type {Record<string, string>} */
const parts = { style: bundle("page.css") + bundle("live.css"), script: notice + bundle("src/main.ts") };
process.stdout.write(read("page.html").replace(/{{(style|script)}}/g, (_, name) => parts[name]));
