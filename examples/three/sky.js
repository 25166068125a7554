// Lights materials with the prefiltered cubes as they are. `scene.environment` would filter them again.
import * as THREE from "three";

// A cube's axes are left-handed, with the panorama's middle at +Z. three.js has that at +X: hence `.zyx`.
const LIGHT = `
  vec3 mirrored = mix(reflect(-geometryViewDir, geometryNormal), geometryNormal, pow2(material.roughness));
  vec3 seen = inverseTransformDirection(mirrored, viewMatrix).zyx;
  radiance += textureLod(skySpecular, seen, material.roughness * skyLastLevel).rgb;
  iblIrradiance += PI * texture(skyDiffuse, inverseTransformDirection(geometryNormal, viewMatrix).zyx).rgb;
`;
const UNIFORMS = "uniform samplerCube skySpecular, skyDiffuse;\nuniform float skyLastLevel;\n";

export class Sky {
  // The two textures are as KTX2Loader gives them.
  constructor(specular, diffuse) {
    this.uniforms = {
      skySpecular: { value: asCube(specular) },
      skyDiffuse: { value: asCube(diffuse) },
      skyLastLevel: { value: specular.mipmaps.length - 1 },
    };
  }

  light(material) {
    material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, this.uniforms);
      shader.fragmentShader = UNIFORMS + shader.fragmentShader.replace("#include <lights_fragment_maps>", LIGHT);
    };
  }

  background() {
    const material = new THREE.ShaderMaterial({
      uniforms: this.uniforms,
      side: THREE.BackSide,
      vertexShader: `
        varying vec3 direction;
        void main() {
          direction = position;
          gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
        }`,
      fragmentShader: `${UNIFORMS}
        varying vec3 direction;
        void main() {
          gl_FragColor = vec4(textureLod(skySpecular, direction.zyx, 0.0).rgb, 1.0);
          #include <tonemapping_fragment>
          #include <colorspace_fragment>
        }`,
    });
    return Object.assign(new THREE.Mesh(new THREE.BoxGeometry(), material), { frustumCulled: false });
  }
}

// KTX2Loader gives an uncompressed cube as a flat texture, with all six faces in each level's data.
function asCube({ mipmaps, format, type }) {
  const [cube, ...smaller] = mipmaps.map(({ data, width }) => {
    const size = data.length / 6;
    const faces = [0, 1, 2, 3, 4, 5].map((face) => data.subarray(face * size, (face + 1) * size));
    return new THREE.CubeTexture(faces.map((face) => new THREE.DataTexture(face, width, width, format, type)));
  });
  const minFilter = smaller.length ? THREE.LinearMipmapLinearFilter : THREE.LinearFilter;
  return Object.assign(cube, { mipmaps: smaller, format, type, minFilter, generateMipmaps: false, needsUpdate: true });
}
