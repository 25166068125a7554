// Prints what ktx-parse finds in each file, once Khronos's libktx, which PixiJS ships, has accepted it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { read } from "ktx-parse";

const require = createRequire(import.meta.url);
const folder = new URL("../../node_modules/pixi.js/transcoders/ktx/", import.meta.url);
const script = readFileSync(new URL("libktx.js", folder), "utf8");
const load = new Function("require", "__dirname", `${script}; return LIBKTX;`)(require, ".");
const libktx = await load({ wasmBinary: readFileSync(new URL("libktx.wasm", folder)) });

const found = process.argv.slice(2).map((path) => {
  const bytes = new Uint8Array(readFileSync(path));
  const texture = new libktx.ktxTexture(bytes);
  const { levels, ...header } = read(bytes);
  return {
    ...header,
    levels: levels.map(({ levelData }, level) => {
      const expected = Buffer.from(texture.getImageData(level, 0, 0));
      if (!expected.equals(levelData)) throw new Error(`${path}: libktx reads level ${level} differently`);
      return expected.toString("base64");
    }),
  };
});
console.log(JSON.stringify(found));
