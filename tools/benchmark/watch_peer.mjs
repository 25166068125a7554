// node watch_peer.mjs FOLDER OUTPUT runs AssetPack's watcher, and prints a line after each of its builds.
import { AssetPack } from "@assetpack/core";
import { texturePacker } from "@assetpack/core/texture-packer";

const [entry, output] = process.argv.slice(2);
const pipe = texturePacker({
  texturePacker: { padding: 2, allowTrim: true, allowRotation: false },
  resolutionOptions: { resolutions: { default: 1 }, maximumTextureSize: 2048 },
});
new AssetPack({ entry, output, logLevel: "error", pipes: [pipe] }).watch(() => console.log("watching"));
