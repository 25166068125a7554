-- With doit-assets on PATH:  premake5 gmake && make -C build && build/bin/hello
include(os.outputof("doit-assets include-dir") .. "/doit_assets.lua")

workspace "hello"
    configurations { "Debug", "Release" }
    location "build"

project "hello"
    kind "ConsoleApp"
    language "C"
    targetdir "build/bin"
    files { "main.c" }
    doit_assets {}
