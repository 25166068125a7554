// Draws a scene's objects as an editor does: text in its own style, and any other shape as a named outline.

import { css } from "./colours.js";
import { property } from "./scene.js";

const POINT_RADIUS = 4;
const LEAST_NAMED = 12; // an outline smaller than this on the screen has no room for a name

/** `pen` measures in the scene, where `pixel` is the length of one pixel of the web page. */
export function draw_object(pen, object, pixel) {
  pen.save();
  pen.globalAlpha *= property(object, "@opacity")?.number ?? 1;
  pen.translate(object.x, object.y);
  pen.rotate((object.rotation * Math.PI) / 180);
  if (object.shape === "text") draw_text(pen, object);
  else draw_outline(pen, object, pixel);
  pen.restore();
}

function draw_outline(pen, { shape, w, h, points, name, class_name }, pixel) {
  const is_point = !points.length && !w && !h;
  pen.beginPath();
  if (is_point) pen.arc(0, 0, POINT_RADIUS * pixel, 0, 2 * Math.PI);
  else if (points.length) points.forEach(({ x, y }) => pen.lineTo(x, y));
  else if (shape === "ellipse") pen.ellipse(w / 2, h / 2, Math.abs(w / 2), Math.abs(h / 2), 0, 0, 2 * Math.PI);
  else pen.roundRect(0, 0, w, h, shape === "capsule" ? Math.abs(Math.min(w, h) / 2) : 0);
  if (shape !== "polyline") pen.closePath();
  // White on black can be seen over anything.
  Object.assign(pen, { lineJoin: "round", strokeStyle: "#000", lineWidth: 3 * pixel }).stroke();
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 * pixel }).stroke();

  if ((w || h) && Math.max(w, h) < LEAST_NAMED * pixel) return;
  pen.scale(pixel, pixel);
  Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: "#fff", strokeStyle: "#000", lineWidth: 3 });
  pen.strokeText(name || class_name, 0, -POINT_RADIUS - 2);
  pen.fillText(name || class_name, 0, -POINT_RADIUS - 2);
}

function draw_text(pen, object) {
  const style = (name) => property(object, `@text.${name}`);
  const is = (name) => Boolean(style(name)?.integer);
  const size = Number(style("pixelsize")?.integer ?? 16);
  const family = JSON.stringify(style("fontfamily")?.text ?? "sans-serif");
  pen.font = `${is("italic") ? "italic" : ""} ${is("bold") ? "bold" : ""} ${size}px ${family}, sans-serif`;
  pen.fontKerning = is("kerning") ? "normal" : "none";
  pen.fillStyle = css(style("color")?.integer ?? 0xff);

  const width_of = (text) => pen.measureText(text).width;
  const lines = object.text.split(/\r?\n/).flatMap((line) => (is("wrap") ? wrapped(line, object.w, width_of) : line));
  const { fontBoundingBoxAscent: ascent, fontBoundingBoxDescent: descent } = pen.measureText("");
  const share_before = (name) => ({ center: 0.5, right: 1, bottom: 1 })[style(name)?.text] ?? 0;
  let y = (object.h - lines.length * (ascent + descent)) * share_before("valign") + ascent;
  for (const line of lines) {
    const x = (object.w - width_of(line)) * share_before("halign");
    pen.fillText(line, x, y);
    if (is("underline")) pen.fillRect(x, y + size / 10, width_of(line), size / 14);
    if (is("strikeout")) pen.fillRect(x, y - ascent / 3, width_of(line), size / 14);
    y += ascent + descent;
  }
}

function wrapped(text, width, width_of) {
  const lines = [];
  for (const word of text.split(" ")) {
    if (lines.length && width_of(`${lines.at(-1)} ${word}`) <= width) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines;
}
