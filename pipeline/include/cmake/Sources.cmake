# The list of generated sources, for DoitAssets.cmake and for the build step.
# Both set `command`, `arguments` and `folder`.

set(_DOIT_ASSETS_SOURCE "\\.(c|cc|cpp|cxx|m|mm|rc)$" CACHE INTERNAL "What doit_assets() compiles")

function(_doit_assets_list_sources result)
  execute_process(COMMAND "${command}" outputs --generated ${arguments}
    OUTPUT_VARIABLE lines RESULT_VARIABLE status ENCODING UTF-8)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "doit-assets could not plan the assets (${status}). Its errors are above.")
  endif()
  string(REPLACE "\\" "/" lines "${lines}")
  string(REGEX MATCHALL "[^\r\n]+" sources "${lines}")
  list(FILTER sources INCLUDE REGEX "${_DOIT_ASSETS_SOURCE}")
  list(SORT sources)
  set(${result} "${sources}" PARENT_SCOPE)
endfunction()

# sources.txt holds what the build system knows. Its time stamp changes only with its content.
function(_doit_assets_save_sources sources changed)
  _doit_assets_file_holds("${folder}/sources.txt" "${sources}" same)
  set(${changed} OFF PARENT_SCOPE)
  if(NOT same)
    file(WRITE "${folder}/sources.txt" "${sources}")
    set(${changed} ON PARENT_SCOPE)
  endif()
endfunction()

function(_doit_assets_file_holds file text result)
  set(${result} OFF PARENT_SCOPE)
  if(EXISTS "${file}")
    file(READ "${file}" content)
    if(content STREQUAL text)
      set(${result} ON PARENT_SCOPE)
    endif()
  endif()
endfunction()
