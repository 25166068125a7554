# The options that follow from the toolchain.

function(_doit_assets_add_toolchain_options list targets)
  set(result ${${list}})
  if(NOT result MATCHES "(^|;)platform=")
    _doit_assets_platform(platform)
    list(APPEND result platform=${platform})
  endif()
  if(NOT result MATCHES "(^|;)embed_method=")
    _doit_assets_embed_method(method "${targets}")
    list(APPEND result embed_method=${method})
  endif()
  if(NOT result MATCHES "(^|;)embed_split=")
    list(APPEND result embed_split=true)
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

function(_doit_assets_embed_method result targets)
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  # Link-time optimisation assembles late, without the include path that leads to the data of .incbin.
  _doit_assets_uses_lto(lto ${language} "${targets}")
  set(methods incbin embed strings)
  if(lto)
    list(REMOVE_ITEM methods incbin)
  endif()

  set(fastest array)
  foreach(method IN LISTS methods)
    _doit_assets_try_method(DOIT_ASSETS_${language}_HAS_${method} ${language} ${method})
    if(DOIT_ASSETS_${language}_HAS_${method})
      set(fastest ${method})
      break()
    endif()
  endforeach()
  message(STATUS "doit-assets embeds with: ${fastest}")
  set(${result} ${fastest} PARENT_SCOPE)
endfunction()

function(_doit_assets_uses_lto result language targets)
  set(${result} OFF PARENT_SCOPE)
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configurations)
  list(TRANSFORM configurations PREPEND _)
  foreach(target IN LISTS targets)
    get_target_property(flags ${target} COMPILE_OPTIONS)
    foreach(suffix IN LISTS configurations ITEMS "")
      get_target_property(enabled ${target} INTERPROCEDURAL_OPTIMIZATION${suffix})
      if(enabled OR "${flags} ${CMAKE_${language}_FLAGS${suffix}}" MATCHES "-flto")
        set(${result} ON PARENT_SCOPE)
      endif()
    endforeach()
  endforeach()
endfunction()

# Versions do not tell what a compiler takes under the project's flags, so it is tried, once.
function(_doit_assets_try_method cached language method)
  if(DEFINED ${cached})
    return()
  endif()
  set(incbin [[
#if !defined(__GNUC__) && !defined(__clang__) || defined(__wasm__) || defined(__EMSCRIPTEN__)
#error
#endif
__asm__(".data\n.incbin \"@probes@/data\"\n.text\n");]])
  set(embed [[
#ifndef __has_embed /* tcc skips directives that it does not know */
#error
#elif defined(__GNUC__) || defined(__clang__)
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
  string(TOLOWER "${method}.${language}" name)
  string(CONFIGURE "${${method}}" code @ONLY)
  file(WRITE "${probes}/${name}" "${code}\ntypedef int not_empty;\n")
  file(WRITE "${probes}/data" "data")
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY) # cross toolchains often cannot link a test
  set(flags "")
  if(CMAKE_${language}_FLAGS MATCHES "-flto") # the archiver may be too old for this compiler's bitcode
    set(flags COMPILE_DEFINITIONS -fno-lto)
  endif()
  try_compile(${cached} "${probes}/try" "${probes}/${name}" ${flags})
endfunction()
