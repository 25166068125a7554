# With doit-assets on PATH:  cmake -B build && cmake --build build && build/hello
cmake_minimum_required(VERSION 3.20)
project(hello C)

find_program(DOIT_ASSETS_EXECUTABLE doit-assets REQUIRED)
execute_process(COMMAND "${DOIT_ASSETS_EXECUTABLE}" include-dir ENCODING UTF-8
  OUTPUT_VARIABLE DOIT_ASSETS_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
include("${DOIT_ASSETS_DIR}/DoitAssets.cmake")

add_executable(hello main.c)
doit_assets(TARGET hello)
