cmake_minimum_required(VERSION 3.20)
project(rooms C)

find_program(DOIT_ASSETS_EXECUTABLE doit-assets REQUIRED)
execute_process(COMMAND "${DOIT_ASSETS_EXECUTABLE}" include-dir ENCODING UTF-8
  OUTPUT_VARIABLE DOIT_ASSETS_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
include("${DOIT_ASSETS_DIR}/DoitAssets.cmake")

# The folder `site` is all that goes on the server.
add_executable(rooms main.c stream.c)
set_target_properties(rooms PROPERTIES RUNTIME_OUTPUT_DIRECTORY site)
target_link_options(rooms PRIVATE -sASYNCIFY -sALLOW_MEMORY_GROWTH) # ASYNCIFY lets C wait for a request
configure_file(index.html site/index.html COPYONLY)
doit_assets(TARGET rooms BUILT site/data OPTIONS sweep=true)
