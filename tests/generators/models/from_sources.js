// Stands in for main.js of examples/three: Blender's own plain export, lit by three.js from the panorama.
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { HDRLoader } from "three/addons/loaders/HDRLoader.js";
import { show } from "./stage.js";

show(async (scene) => {
  const model = await new GLTFLoader().loadAsync("plain.glb");
  const sky = await new HDRLoader().loadAsync("assets/source/sky.hdr");
  sky.mapping = THREE.EquirectangularReflectionMapping;
  scene.background = scene.environment = sky;
  scene.add(model.scene);
  if (location.search === "?dented") {
    model.scene.traverse((object) => object.material?.normalScale.negate());
  }
});
