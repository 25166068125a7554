// Draws cells with WebGL 2. Pages are premultiplied RGBA, so they go to the GPU as they come.

const VERTEX = `#version 300 es
  layout(location = 0) in vec4 corner; // x and y in the view, from 0 to 1, and then on the page
  layout(location = 1) in vec4 colour;
  out vec2 texel;
  out vec4 tint;
  void main() {
    gl_Position = vec4(corner.x * 2.0 - 1.0, 1.0 - corner.y * 2.0, 0.0, 1.0);
    texel = corner.zw;
    tint = colour;
  }`;
const FRAGMENT = `#version 300 es
  precision highp float;
  uniform sampler2D page;
  in vec2 texel;
  in vec4 tint;
  out vec4 pixel;
  void main() { pixel = texelFetch(page, ivec2(texel), 0) * tint; }`;
const CORNERS = [[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]];

function premultiplied(colour, alpha = 1) {
  const [r, g, b, a] = [24, 16, 8, 0].map((shift) => ((colour >>> shift) & 255) / 255);
  return [r, g, b, 1].map((channel) => channel * a * alpha);
}

export class Renderer {
  #gl;
  #scene;
  #textures = new Map();

  constructor(canvas) {
    const gl = (this.#gl = canvas.getContext("webgl2", { antialias: false, preserveDrawingBuffer: true }));
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    for (const attribute of [0, 1]) {
      gl.enableVertexAttribArray(attribute);
      gl.vertexAttribPointer(attribute, 4, gl.FLOAT, false, 32, 16 * attribute);
    }
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** Fits the canvas to a scene, and replaces all textures with these pages, which must be resident. */
  enter(scene, pages, pack) {
    const gl = this.#gl;
    this.#scene = scene;
    Object.assign(gl.canvas, { width: scene.w, height: scene.h });
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    this.#textures.forEach((texture) => gl.deleteTexture(texture));
    this.#textures = new Map(pages.map((page) => [page.name, gl.createTexture()]));
    for (const { name, w, h, blob } of pages) {
      gl.bindTexture(gl.TEXTURE_2D, this.#textures.get(name));
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, w, h, 0, gl.RGBA, gl.UNSIGNED_BYTE, pack.blob(blob));
    }
  }

  draw(pictures) {
    const gl = this.#gl;
    const batches = []; // runs of pictures from one page
    for (const picture of pictures) {
      if (batches.at(-1)?.page !== picture.cell.page) batches.push({ page: picture.cell.page, vertices: [] });
      batches.at(-1).vertices.push(...this.#vertices(picture));
    }
    gl.clearColor(...premultiplied(this.#scene.background));
    gl.clear(gl.COLOR_BUFFER_BIT);
    for (const { page, vertices } of batches) {
      gl.bindTexture(gl.TEXTURE_2D, this.#textures.get(page));
      gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(vertices), gl.STREAM_DRAW);
      gl.drawArrays(gl.TRIANGLES, 0, vertices.length / 8);
    }
  }

  #vertices({ cell, origin, x, y, sx, sy, rotation, alpha, tint }) {
    const view = this.#scene;
    const [cos, sin] = [Math.cos, Math.sin].map((ratio) => ratio((rotation * Math.PI) / 180));
    const colour = premultiplied(tint, alpha);
    return CORNERS.flatMap(([across, down]) => {
      const dx = (cell.trim.x + across * cell.w - origin.x) * sx;
      const dy = (cell.trim.y + down * cell.h - origin.y) * sy;
      return [
        (x + dx * cos - dy * sin - view.origin.x) / view.w,
        (y + dx * sin + dy * cos - view.origin.y) / view.h,
        cell.x + across * cell.w,
        cell.y + down * cell.h,
        ...colour,
      ];
    });
  }
}
