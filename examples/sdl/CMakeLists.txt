cmake_minimum_required(VERSION 3.20)
project(walk C)

find_package(SDL2 REQUIRED)
find_program(DOIT_ASSETS_EXECUTABLE doit-assets REQUIRED)
execute_process(COMMAND "${DOIT_ASSETS_EXECUTABLE}" include-dir ENCODING UTF-8
  OUTPUT_VARIABLE DOIT_ASSETS_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
include("${DOIT_ASSETS_DIR}/DoitAssets.cmake")

add_executable(walk main.c content.c level.c label.c)
target_link_libraries(walk PRIVATE $<TARGET_NAME_IF_EXISTS:SDL2::SDL2main> SDL2::SDL2)
# The game looks beside itself. The empty expression keeps Visual Studio from adding a folder for each configuration.
set_target_properties(walk PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}$<0:>")
doit_assets(TARGET walk BUILT data)

# Hot reload: this target runs until Ctrl-C, with the `arguments` that the build itself uses.
include("${CMAKE_CURRENT_BINARY_DIR}/walk_assets/settings.cmake")
add_custom_target(watch USES_TERMINAL VERBATIM
  COMMAND "${DOIT_ASSETS_EXECUTABLE}" watch ${arguments} --keys "${CMAKE_CURRENT_BINARY_DIR}/changed.txt")
