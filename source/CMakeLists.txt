# The sample as one executable. In the folder above this one:
#
#   cmake -S source -B build -DGRAPHICS=d3d11    # without it, glslang and spirv-cross are not needed
#   cmake --build build
#   build/editor
#
# Run `python3 tools/run.py doit` once before, which installs doit-assets into .venv.
cmake_minimum_required(VERSION 3.20)
project(sample C)

set(DOIT_ASSETS_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../pipeline/include" CACHE PATH "What `doit-assets include-dir` prints")
set(GRAPHICS default CACHE STRING "The `graphics` option of assets.toml")
include("${DOIT_ASSETS_DIR}/DoitAssets.cmake")

add_executable(editor main.c)
target_compile_features(editor PRIVATE c_std_99)
target_include_directories(editor PRIVATE .) # for `include_from` of [[reflect]]
doit_assets(TARGET editor PROJECT .. OPTIONS graphics=${GRAPHICS})
