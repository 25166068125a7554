import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";
import { Sky } from "./sky.js";
import { show } from "./stage.js";

show(async (scene, renderer) => {
  const ktx2 = new KTX2Loader().setTranscoderPath("node_modules/three/examples/jsm/libs/basis/");
  ktx2.detectSupport(renderer);
  const [model, specular, diffuse] = await Promise.all([
    new GLTFLoader().setKTX2Loader(ktx2).setMeshoptDecoder(MeshoptDecoder).loadAsync("assets/built/buoy.glb"),
    ktx2.loadAsync("assets/built/sky.ktx2"),
    ktx2.loadAsync("assets/built/sky_diffuse.ktx2"),
  ]);
  const sky = new Sky(specular, diffuse);
  model.scene.traverse((object) => object.isMesh && sky.light(object.material));
  scene.add(sky.background(), model.scene);
});
