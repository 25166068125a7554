// Prints what ktx-parse finds in each file, once Khronos's libktx, which PixiJS ships, has accepted it.
// Levels come inflated, and those of Basis as RGBA.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { read } from "ktx-parse";

const require = createRequire(import.meta.url);
const folder = new URL("../../node_modules/pixi.js/transcoders/ktx/", import.meta.url);
const script = readFileSync(new URL("libktx.js", folder), "utf8");
const load = new Function("require", "__dirname", `${script}; return LIBKTX;`)(require, ".");
const libktx = await load({ print: console.error, wasmBinary: readFileSync(new URL("libktx.wasm", folder)) });

const found = process.argv.slice(2).map((path) => {
  const bytes = new Uint8Array(readFileSync(path));
  const texture = new libktx.ktxTexture(bytes);
  const { levels, globalData, ...header } = read(bytes);
  if (!header.vkFormat && texture.transcodeBasis(libktx.TranscodeTarget.RGBA32, 0).value) {
    throw new Error(`${path}: libktx cannot transcode it`);
  }
  return {
    ...header,
    levels: levels.map(({ levelData }, level) => {
      // This build of libktx crashes on the pixels of E5B9G9R9.
      if (header.vkFormat === 123) return Buffer.from(levelData).toString("base64");
      const pictures = [];
      for (let layer = 0; layer < (header.layerCount || 1); layer++) {
        for (let part = 0; part < Math.max(header.faceCount, header.pixelDepth >> level); part++) {
          pictures.push(Buffer.from(texture.getImageData(level, layer, part)));
        }
      }
      const expected = Buffer.concat(pictures);
      const isPlain = header.vkFormat && !header.supercompressionScheme;
      if (isPlain && !expected.equals(levelData)) throw new Error(`${path}: libktx reads level ${level} differently`);
      return expected.toString("base64");
    }),
  };
});
console.log(JSON.stringify(found));
