# doit_assets(TARGET target... [OPTIONS name=value...] [PROJECT dir] [BUILT dir] [GENERATED dir] [PRELOAD dir])
#
# Builds the assets before the targets compile, and adds the generated sources and their folder to them.
# OPTIONS    options of assets.toml; `platform` and `embed_method` come from the toolchain unless given
# PROJECT    the folder with assets.toml or dodo.py; by default the nearest at or above this CMakeLists.txt
# BUILT      where the assets go; by default a swept folder below the binary folder
# GENERATED  where the generated code goes; by default a folder beside that one
# PRELOAD    where Emscripten's file system gets the built folder; other toolchains ignore it
#
# The targets get the properties DOIT_ASSETS_BUILT and DOIT_ASSETS_GENERATED, with those two folders.

include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "DoitAssets.cmake needs CMake 3.20 or newer.")
endif()
cmake_policy(VERSION 3.20...3.31)
include("${CMAKE_CURRENT_LIST_DIR}/cmake/Toolchain.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cmake/Sources.cmake")

function(doit_assets)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "PROJECT;BUILT;GENERATED;PRELOAD" "TARGET;OPTIONS")
  _doit_assets_check_arguments()
  list(GET arg_TARGET 0 name)
  string(APPEND name _assets)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")

  _doit_assets_find_command()
  _doit_assets_find_project(project "${arg_PROJECT}")
  set(options ${arg_OPTIONS})
  _doit_assets_add_toolchain_options(options "${arg_TARGET}")
  foreach(kind IN ITEMS BUILT GENERATED)
    string(TOLOWER ${kind} word)
    set(${word} "${folder}/${word}")
    if(arg_${kind})
      get_filename_component(${word} "${arg_${kind}}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
    _doit_assets_claim_folder("${${word}}" "${project};${options}")
  endforeach()
  if(NOT arg_BUILT)
    list(PREPEND options sweep=true)
  endif()
  set(arguments -C "${project}" ${options} "built=${built}" "generated=${generated}")

  # The build step reads its arguments from a file, so that no shell or IDE has to quote them.
  set(command "${DOIT_ASSETS_EXECUTABLE}")
  file(WRITE "${folder}/settings.cmake" "")
  foreach(setting IN ITEMS command arguments built generated EMSCRIPTEN CMAKE_GENERATOR CMAKE_BINARY_DIR)
    string(TOLOWER ${setting} word)
    file(APPEND "${folder}/settings.cmake" "set(${word} [====[${${setting}}]====])\n")
  endforeach()

  _doit_assets_list_sources(sources)
  _doit_assets_save_sources("${sources}" changed)
  file(REMOVE "${folder}/seen.txt")
  _doit_assets_add_build_step(${name} "${folder}" "${generated}" "${sources}")

  file(MAKE_DIRECTORY "${generated}")
  foreach(target IN LISTS arg_TARGET)
    add_dependencies(${target} ${name})
    _doit_assets_add_sources(${target} "${sources}")
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${generated}>"
                               "$<BUILD_INTERFACE:${CMAKE_CURRENT_FUNCTION_LIST_DIR}>") # for asset_pack.h
    set_target_properties(${target} PROPERTIES DOIT_ASSETS_BUILT "${built}" DOIT_ASSETS_GENERATED "${generated}")
    if(EMSCRIPTEN)
      _doit_assets_link_after_assets(${target} "${folder}" "${built}" "${arg_PRELOAD}")
    endif()
  endforeach()
endfunction()

function(_doit_assets_check_arguments)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_TARGET)
    message(FATAL_ERROR "Usage: doit_assets(TARGET target... [OPTIONS name=value...] "
                        "[PROJECT dir] [BUILT dir] [GENERATED dir] [PRELOAD dir])")
  endif()
  foreach(target IN LISTS arg_TARGET)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "There is no target '${target}'. Call doit_assets() after add_executable().")
    endif()
  endforeach()
  foreach(option IN LISTS arg_OPTIONS)
    if(NOT option MATCHES "^[^-=][^=]*=" OR option MATCHES "^(built|generated)=")
      message(FATAL_ERROR "'${option}' is not an option. Write name=value; folders go after BUILT and GENERATED.")
    endif()
  endforeach()
  if("${arg_OPTIONS};${arg_PROJECT};${arg_BUILT};${arg_GENERATED}" MATCHES "\\$<")
    message(FATAL_ERROR "doit_assets() takes no generator expressions: all configurations share the assets.")
  endif()
endfunction()

# Prefer the command that was installed with this file: in an environment, or a checkout.
# Only the host's layout counts: a checkout that is shared with WSL may hold a command that Windows cannot run.
function(_doit_assets_find_command)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(places "${here}/../../../../../bin" "${here}/../../.venv/bin")
  if(CMAKE_HOST_WIN32)
    set(places "${here}/../../../../Scripts" "${here}/../../.venv/Scripts")
  endif()
  find_program(DOIT_ASSETS_EXECUTABLE doit-assets HINTS ${places} NO_CMAKE_FIND_ROOT_PATH
    DOC "The doit-assets command")
  if(NOT DOIT_ASSETS_EXECUTABLE)
    message(FATAL_ERROR "The doit-assets command was not found. Put it on PATH, or set DOIT_ASSETS_EXECUTABLE.")
  endif()
endfunction()

function(_doit_assets_find_project result given)
  get_filename_component(found "${given}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  set(candidate "${found}")
  while(NOT given)
    if(EXISTS "${candidate}/assets.toml" OR EXISTS "${candidate}/dodo.py")
      set(found "${candidate}")
      break()
    endif()
    cmake_path(GET candidate PARENT_PATH parent)
    cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${parent}" inside)
    if(NOT inside OR parent STREQUAL candidate)
      break()
    endif()
    set(candidate "${parent}")
  endwhile()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Two different plans for one folder would undo each other on every build.
function(_doit_assets_claim_folder folder plan)
  list(SORT plan)
  get_property(other GLOBAL PROPERTY "DOIT_ASSETS_PLAN ${folder}")
  if(other AND NOT other STREQUAL plan)
    message(FATAL_ERROR "Another doit_assets() call builds into ${folder} with other options or another "
                        "PROJECT. Give each call folders of its own.")
  endif()
  set_property(GLOBAL PROPERTY "DOIT_ASSETS_PLAN ${folder}" "${plan}")
endfunction()

function(_doit_assets_add_build_step name folder generated sources)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cmake/Build.cmake")
  set(run "${CMAKE_COMMAND}" "-Dfolder=${folder}")
  if(NOT CMAKE_GENERATOR MATCHES "Ninja")
    add_custom_target(${name} COMMAND ${run} -P "${script}" VERBATIM USES_TERMINAL)
    return()
  endif()
  # Ninja reads its graph and every time stamp before it runs anything, except for what build.ninja itself
  # depends on. So the assets are built in that first phase, in which CMake also checks its own globs.
  add_custom_target(${name}_first COMMAND ${run} -P "${script}"
    BYPRODUCTS "${folder}/sources.txt" COMMENT "Building ${name}" VERBATIM USES_TERMINAL)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/sources.txt")
  # Each generated source needs one rule that names it, even where two calls share a folder.
  get_property(named GLOBAL PROPERTY "DOIT_ASSETS_NAMED ${generated}")
  set_property(GLOBAL PROPERTY "DOIT_ASSETS_NAMED ${generated}" ON)
  if(named)
    set(sources "")
  endif()
  # A failure in that phase would stop every target, `clean` too. It is passed on to those that use assets.
  add_custom_command(OUTPUT "${folder}/passed" COMMAND ${run} -Dverdict=ON -P "${script}"
    BYPRODUCTS ${sources} COMMENT "Checking ${name}" VERBATIM)
  add_custom_target(${name} DEPENDS "${folder}/passed")
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL _doit_assets_refuse_dependencies ${name})")
endfunction()

# They would be built after the assets, and the executable would be one build behind.
function(_doit_assets_refuse_dependencies name)
  get_target_property(dependencies ${name} MANUALLY_ADDED_DEPENDENCIES)
  if(dependencies)
    message(FATAL_ERROR "With Ninja, ${name} is built before every target and cannot depend on ${dependencies}. "
                        "Build that in a project of its own, or make it a task in dodo.py.")
  endif()
endfunction()

# Emscripten packages files as it links. Any link option may name the built folder, so a change there links again.
function(_doit_assets_link_after_assets target folder built preload)
  if(NOT EXISTS "${folder}/built.txt")
    file(TOUCH "${folder}/built.txt")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${folder}/built.txt")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_DEPENDS "$<BUILD_INTERFACE:${folder}/built.txt>")
  if(preload)
    string(REPLACE "@" "@@" escaped "${built}")
    target_link_options(${target} PUBLIC "$<BUILD_INTERFACE:SHELL:--preload-file \"${escaped}@${preload}\">")
  endif()
endfunction()

function(_doit_assets_add_sources target sources)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.rc$" AND NOT RC IN_LIST languages)
      continue()
    endif()
    target_sources(${target} PRIVATE "${source}")
    # Generated files may repeat each other's static names, so they stay out of unity builds.
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target}
      PROPERTIES GENERATED ON SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
    if(MSVC AND NOT source MATCHES "\\.rc$") # each text is a section, and an ordinary object holds 65,536
      set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES COMPILE_OPTIONS /bigobj)
    endif()
    if(source MATCHES "\\.c$" AND NOT CMAKE_C_COMPILER_LOADED)
      set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
    endif()
  endforeach()
endfunction()
