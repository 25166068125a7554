// A canvas that fills the window, and a camera that the mouse turns.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

// `fill(scene, renderer)` loads what is to be seen.
export async function show(fill) {
  const status = document.querySelector("p");
  try {
    const renderer = new THREE.WebGLRenderer({ canvas: document.querySelector("canvas"), antialias: true });
    renderer.toneMapping = THREE.NeutralToneMapping;
    const scene = new THREE.Scene();
    await fill(scene, renderer);

    const camera = new THREE.PerspectiveCamera(45);
    camera.position.set(2.6, 1.6, 3.2);
    const controls = new OrbitControls(camera, renderer.domElement);
    controls.target.set(0, 1, 0);
    controls.update();
    const draw = () => renderer.render(scene, camera);
    const resize = () => {
      renderer.setDrawingBufferSize(innerWidth, innerHeight, devicePixelRatio);
      camera.aspect = innerWidth / innerHeight;
      camera.updateProjectionMatrix();
      draw();
    };
    controls.addEventListener("change", draw);
    addEventListener("resize", resize);
    resize();
    status.hidden = true;
  } catch (error) {
    status.textContent = `${error.message}. The page needs WebGL 2, and the files that \`doit\` builds.`;
    throw error;
  }
}
