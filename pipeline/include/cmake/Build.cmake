# The build step: cmake -Dfolder=DIR -P Build.cmake
# It builds the assets, and brings the build system in line if generated sources came or went.

cmake_minimum_required(VERSION 3.20...3.31)
include("${CMAKE_CURRENT_LIST_DIR}/Sources.cmake")
include("${folder}/settings.cmake")

function(_doit_assets_files_in directory result)
  string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${directory}")
  file(GLOB_RECURSE names RELATIVE "${directory}" "${pattern}/*")
  set(${result} "${names}" PARENT_SCOPE)
endfunction()

# Linking depends on built.txt, which is written when a built file comes, goes or changes.
# A name with `;` or `[` falls apart in a list. Its pieces count as newer, which errs on the side of linking.
function(_doit_assets_note_built_files)
  _doit_assets_files_in("${built}" names)
  _doit_assets_file_holds("${folder}/built.txt" "${names}" same)
  foreach(name IN LISTS names)
    if("${built}/${name}" IS_NEWER_THAN "${folder}/built.txt")
      set(same OFF)
      break()
    endif()
  endforeach()
  if(NOT same)
    file(WRITE "${folder}/built.txt" "${names}")
  endif()
endfunction()

set(failure "The assets did not build. The errors are above.")
if(verdict)
  if(EXISTS "${folder}/failed")
    message(FATAL_ERROR "${failure}")
  endif()
  file(TOUCH "${folder}/passed")
  return()
endif()

execute_process(COMMAND "${command}" build ${arguments} RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  if(NOT status MATCHES "^[0-9]+$")
    message(NOTICE "${command}: ${status}")
  endif()
  if(NOT cmake_generator MATCHES "Ninja")
    message(FATAL_ERROR "${failure}")
  endif()
  file(TOUCH "${folder}/failed")
  file(REMOVE "${folder}/passed")
  return()
endif()
file(REMOVE "${folder}/failed")

if(emscripten)
  _doit_assets_note_built_files()
endif()

# Listing the outputs means planning again, so do it only when files came or went in the generated folder.
_doit_assets_files_in("${generated}" seen)
list(FILTER seen INCLUDE REGEX "${_DOIT_ASSETS_SOURCE}")
_doit_assets_file_holds("${folder}/seen.txt" "${seen}" same)
if(same AND EXISTS "${folder}/sources.txt")
  return()
endif()

# Under `make -j`, another project's step may be running CMake on our behalf.
file(LOCK "${cmake_binary_dir}/CMakeFiles/doit_assets.lock")
_doit_assets_list_sources(sources)
_doit_assets_save_sources("${sources}" changed)

# Ninja runs CMake by itself now. Make reads a target's rules only after this step, so it sees the new ones.
if(changed AND NOT cmake_generator MATCHES "Ninja")
  execute_process(COMMAND "${CMAKE_COMMAND}" "${cmake_binary_dir}" RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    file(REMOVE "${folder}/sources.txt")
    message(FATAL_ERROR "Generated sources came or went, and CMake could not update the project.")
  elseif(NOT cmake_generator MATCHES "Makefiles")
    message(FATAL_ERROR "Generated sources came or went, and the project is updated. Reload it and build again.")
  endif()
endif()
file(WRITE "${folder}/seen.txt" "${seen}")
