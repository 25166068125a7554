# The options that follow from the toolchain.

function(_doit_assets_add_toolchain_options list)
  set(result ${${list}})
  if(NOT result MATCHES "(^|;)platform=")
    _doit_assets_platform(platform)
    list(APPEND result platform=${platform})
  endif()
  if(NOT result MATCHES "(^|;)embed_method=")
    _doit_assets_embed_method(method)
    list(APPEND result embed_method=${method})
  endif()
  set(${list} "${result}" PARENT_SCOPE)
endfunction()

function(_doit_assets_platform result)
  if(EMSCRIPTEN OR CMAKE_SYSTEM_NAME MATCHES "^(Emscripten|WASI)$")
    set(${result} web PARENT_SCOPE)
  elseif(ANDROID OR CMAKE_SYSTEM_NAME STREQUAL "Android")
    set(${result} android PARENT_SCOPE)
  elseif(CMAKE_SYSTEM_NAME MATCHES "^(iOS|tvOS|visionOS|watchOS)$")
    set(${result} ios PARENT_SCOPE)
  elseif(APPLE)
    set(${result} macos PARENT_SCOPE)
  elseif(WIN32 OR CYGWIN)
    set(${result} windows PARENT_SCOPE)
  else()
    set(${result} linux PARENT_SCOPE)
  endif()
endfunction()

# Versions do not tell what a compiler takes under the project's flags, so each method is tried, once.
function(_doit_assets_embed_method result)
  set(language CXX)
  set(extension cpp)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
    set(extension c)
  endif()
  set(cached DOIT_ASSETS_EMBED_METHOD_${language})
  if(NOT ${cached})
    set(incbin [[
#if !defined(__GNUC__) && !defined(__clang__) || defined(__wasm__) || defined(__EMSCRIPTEN__)
#error
#endif
__asm__(".data\n.incbin \"@probes@/data\"\n.text\n");]])
    set(embed [[
#ifndef __has_embed /* tcc skips directives that it does not know */
#error
#endif
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic ignored "-Wpedantic"
#endif
extern const unsigned char data[];
const unsigned char data[] = {
#embed "data"
};]])
    set(strings [[
#if defined(_MSC_VER) && _MSC_VER < 1930 && !defined(__clang__)
#error
#endif]])

    set(probes "${CMAKE_BINARY_DIR}/CMakeFiles/doit_assets")
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY) # cross toolchains often cannot link a test
    file(WRITE "${probes}/data" "data")
    set(fastest array)
    foreach(method IN ITEMS incbin embed strings)
      string(CONFIGURE "${${method}}" code @ONLY)
      file(WRITE "${probes}/${method}.${extension}" "${code}\ntypedef int not_empty;\n")
      try_compile(_doit_assets_compiles "${probes}/try" "${probes}/${method}.${extension}")
      if(_doit_assets_compiles)
        set(fastest ${method})
        break()
      endif()
    endforeach()
    unset(_doit_assets_compiles CACHE)
    message(STATUS "doit-assets embeds with: ${fastest}")
    set(${cached} ${fastest} CACHE INTERNAL "The fastest [[embed]] method that the compiler supports")
  endif()
  set(${result} ${${cached}} PARENT_SCOPE)
endfunction()
