-- doit_assets { options = { name = "value" }, project = "dir", built = "dir", generated = "dir" }
--
-- Called inside a Premake project, this builds the assets before the project compiles, and adds the
-- generated sources and their folder to it. Every key is optional, and folders are relative to the calling
-- script. It returns the absolute `built` and `generated` folders in a table.
--
-- `premake5 assets --name=value` builds the assets alone.

local here = _SCRIPT_DIR
local on_windows = os.host() == "windows"
local PLATFORMS = { windows = "windows", uwp = "windows", macosx = "macos", emscripten = "web",
                    android = "android", ios = "ios", tvos = "ios" }
local COMPILED = { c = true, cc = true, cpp = true, cxx = true, m = true, mm = true, rc = true }

local function fail(message)
    io.stderr:write("doit-assets: error: ", message, "\n")
    os.exit(1)
end

local function quote(word)
    if on_windows then -- a backslash counts only before a quote, and cmd.exe knows no \"
        return '"' .. word:gsub('(\\*)"', '%1%1""'):gsub("\\+$", "%0%0") .. '"'
    end
    return "'" .. word:gsub("'", [['\'']]) .. "'"
end

local function command_line(...)
    local words = {}
    for index, word in ipairs(table.join(...)) do
        words[index] = quote(word)
    end
    local line = table.concat(words, " ")
    return on_windows and '"' .. line .. '"' or line -- cmd.exe strips the outermost quotes
end

-- Prefer the command that was installed with this file: in an environment, or a checkout.
-- Only the host's layout counts: a checkout that is shared with WSL may hold a command that Windows cannot run.
local function executable()
    local posix = { "../../../../../bin/doit-assets", "../../.venv/bin/doit-assets" }
    local windows = { "../../../../Scripts/doit-assets.exe", "../../.venv/Scripts/doit-assets.exe" }
    for _, place in ipairs(on_windows and windows or posix) do
        if os.isfile(here .. "/" .. place) then
            return path.getabsolute(place, here)
        end
    end
    return "doit-assets"
end

local function build(arguments)
    if not os.execute(command_line({ executable(), "build" }, arguments)) then
        fail("the assets did not build. The errors are above.")
    end
end

local function only_sources(paths)
    local sources = {}
    for _, file in ipairs(paths) do
        if COMPILED[file:match("%.(%w+)$") or ""] then
            table.insert(sources, (file:gsub("\\", "/")))
        end
    end
    table.sort(sources)
    return sources
end

local function planned_sources(arguments)
    local pipe = io.popen(command_line({ executable(), "outputs", "--generated" }, arguments))
    local lines = {}
    for line in pipe:read("a"):gmatch("[^\r\n]+") do
        table.insert(lines, line)
    end
    if not pipe:close() then
        fail("the assets could not be planned. The errors are above.")
    end
    return only_sources(lines)
end

local function find_project(given)
    local start = path.getabsolute(given or ".")
    local folder = start
    while not given and folder:sub(1, #_MAIN_SCRIPT_DIR) == _MAIN_SCRIPT_DIR do
        if os.isfile(folder .. "/assets.toml") or os.isfile(folder .. "/dodo.py") then
            return folder
        elseif folder == _MAIN_SCRIPT_DIR then
            break
        end
        folder = path.getdirectory(folder)
    end
    return start
end

-- Each option of the assets becomes a Premake option, which overrides the script. doit-assets checks the values.
local function choose_options(root, given)
    local values = { embed_method = (_ACTION or ""):match("^vs20[01]") and "array" or false }
    for name in (io.readfile(root .. "/assets.toml") or ""):gmatch("%[%s*options%.([%w_-]+)%s*%]") do
        values[name] = values[name] or false
    end
    for name, value in pairs(given or {}) do
        values[name] = tostring(value)
    end
    local platform = values.platform or PLATFORMS[os.target()] or "linux" -- on the command line, that is --os
    values.platform = nil
    local words = { "platform=" .. platform }
    for name, value in pairs(values) do
        if not premake.option.get(name) then
            newoption { trigger = name, value = "VALUE", description = "An option of the assets", category = "Assets" }
        end
        if _OPTIONS[name] or value then
            table.insert(words, name .. "=" .. (_OPTIONS[name] or value))
        end
    end
    table.sort(words)
    return words, platform
end

-- A script for the build to run, so that it neither evaluates the workspace again nor quotes our arguments.
local function write_step(folder, settings)
    local function literal(value)
        if type(value) ~= "table" then
            return ("%q"):format(value)
        end
        local items = {}
        for index, item in ipairs(value) do
            items[index] = literal(item)
        end
        return "{ " .. table.concat(items, ", ") .. " }"
    end
    local script = folder .. "/" .. _ACTION .. ".lua"
    local text = ("dofile(%q).step(table.unpack(%s))\n"):format(here .. "/doit_assets.lua", literal(settings))
    -- It lists the sources that the project files know, so it is written after them.
    premake.override(premake.action, "call", function(write_projects, action)
        write_projects(action)
        os.mkdir(folder)
        os.remove(script .. ".seen")
        io.writefile(script, text)
    end)
    return script
end

local function step(arguments, generated, known, action, directory, premake_arguments)
    build(arguments)
    -- Listing the outputs means planning again, so do it only when files came or went in the generated folder.
    local seen = table.concat(only_sources(os.matchfiles(generated .. "/**")), "\n")
    if seen ~= io.readfile(_MAIN_SCRIPT .. ".seen") then
        if table.concat(planned_sources(arguments), "\n") ~= table.concat(known, "\n") then
            os.chdir(directory)
            if not os.execute(command_line({ _PREMAKE_COMMAND }, premake_arguments)) then
                fail("generated sources came or went, and Premake could not update the project.")
            elseif not action:match("^gmake") then -- Make reads the project's own makefile after this step
                fail("generated sources came or went, and the project is updated. Reload it and build again.")
            end
        end
        io.writefile(_MAIN_SCRIPT .. ".seen", seen)
    end
    os.exit(0)
end

-- The step is a project of its own: within one makefile, Make would look at time stamps before it had run.
local function add_step_project(name, folder, script)
    local line = quote(_PREMAKE_COMMAND) .. " " .. quote("--file=" .. script) .. " assets"
    project(name)
    targetdir(folder)
    targetname "always"
    if _ACTION:match("^gmake") then -- whose Utility projects run no commands
        kind "Makefile"
        buildcommands { "@" .. line:gsub("%$", "$$") }
    else
        kind "Utility"
        fastuptodate "Off"
        prebuildcommands { line }
    end
end

local function add_sources(sources, generated)
    files(sources)
    includedirs { generated, here } -- asset_pack.h is here
    for _, source in ipairs(sources) do
        local resource = source:match("([^/]+)%.rc$")
        if resource then -- gmake would compile it before it has made the folder for the result
            makesettings { "%{cfg.objdir}/" .. resource .. ".res: | prebuild", ".DEFAULT_GOAL := all" }
        end
    end
    filter { "files:" .. path.getrelative(os.getcwd(), generated) .. "/**" }
    if enablepch then
        enablepch "Off"
    else
        flags { "NoPCH" }
    end
    if _ACTION:match("^vs") then -- each text is a section, and an ordinary object holds 65,536
        filter { "files:" .. path.getrelative(os.getcwd(), generated) .. "/**.c" }
        buildoptions { "/bigobj" }
    end
    filter {}
end

local requests = {}

function doit_assets(settings)
    settings = settings or {}
    for key in pairs(settings) do
        if not ({ options = true, project = true, built = true, generated = true })[key] then
            fail(("doit_assets has no key '%s'. Allowed: options, project, built, generated."):format(key))
        end
    end
    local name = project().name
    local root = find_project(settings.project)
    local options, platform = choose_options(root, settings.options)
    local folder = ("%s/build/%s_assets/%s"):format(_MAIN_SCRIPT_DIR, name, platform)
    local built = path.getabsolute(settings.built or folder .. "/built")
    local generated = path.getabsolute(settings.generated or folder .. "/generated")
    local arguments = table.join({ "-C", root }, settings.built and {} or { "sweep=true" }, options,
                                 { "built=" .. built, "generated=" .. generated })
    table.insert(requests, arguments)

    if _ACTION == "ninja" then
        fail("Premake's ninja action has no step that runs on every build. Use gmake, or CMake with Ninja.")
    elseif premake.action.isConfigurable() then
        local sources = planned_sources(arguments)
        local script = write_step(folder, { arguments, generated, sources, _ACTION, _WORKING_DIR, _ARGV })
        add_step_project(name .. "_assets", folder, script)
        project(name)
        dependson { name .. "_assets" }
        add_sources(sources, generated)
    end
    return { built = built, generated = generated }
end

-- A script that never calls doit_assets gets the action too, with the folders of assets.toml.
local plain = table.join({ "-C", _MAIN_SCRIPT_DIR }, (choose_options(_MAIN_SCRIPT_DIR)))

newaction {
    trigger = "assets",
    description = "Build the assets",
    execute = function()
        for _, arguments in ipairs(#requests > 0 and requests or { plain }) do
            build(arguments)
        end
    end,
}

return { step = step }
