-- Stands in for `premake5` where that is not installed: the calls that doit_assets.lua makes, and a `gmake`
-- action with the same shape as the real one (a makefile for each project, run in order by one above them).

local function output_of(command)
    local pipe = io.popen(command)
    local text = pipe:read("a")
    pipe:close()
    return (text:gsub("\n$", ""))
end

local directory = output_of("pwd")
local execute = os.execute
os.outputof = output_of
function os.execute(command) return execute(("cd '%s' && %s"):format(directory, command)) end
function os.chdir(folder) directory = folder end
function os.getcwd() return directory end
function os.host() return "linux" end
function os.target() return _OPTIONS.os or "linux" end
function os.isfile(file) return io.readfile(file) ~= nil end
function os.mkdir(folder) execute(("mkdir -p '%s'"):format(folder)) end
function os.matchfiles(pattern)
    local found = {}
    for line in output_of(("find '%s' -type f"):format(pattern:match("(.*)/%*%*$"))):gmatch("[^\n]+") do
        table.insert(found, line)
    end
    return found
end
function io.readfile(name)
    local file <close> = io.open(name)
    return file and file:read("a")
end
function io.writefile(name, text)
    local file <close> = assert(io.open(name, "w"))
    file:write(text)
end
function table.join(...)
    local joined = {}
    for _, list in ipairs { ... } do table.move(list, 1, #list, #joined + 1, joined) end
    return joined
end
path = {}
function path.getabsolute(name, base) return output_of(("cd '%s' && realpath -ms '%s'"):format(base or directory, name)) end
function path.getrelative(from, to) return output_of(("realpath -ms --relative-to='%s' '%s'"):format(from, to)) end
function path.getdirectory(name) return name:match("(.*)/") end

_ARGV, _OPTIONS, _WORKING_DIR, _PREMAKE_COMMAND = { ... }, {}, directory, "premake5"
for _, word in ipairs(_ARGV) do
    local name, value = word:match("^%-%-(.-)=(.*)")
    if name then _OPTIONS[name] = value else _ACTION = word end
end
_MAIN_SCRIPT = path.getabsolute(_OPTIONS.file or "premake5.lua")
_MAIN_SCRIPT_DIR = path.getdirectory(_MAIN_SCRIPT)

local options, actions, projects, current = { file = true, os = true }, {}, {}, nil
premake = {
    option = { get = function(name) return options[name] end },
    action = {
        isConfigurable = function() return _ACTION ~= "assets" end,
        call = function(name) actions[name]() end,
    },
}
function premake.override(scope, name, replacement)
    local base = scope[name]
    scope[name] = function(...) return replacement(base, ...) end
end
function newoption(option) options[option.trigger] = option end
function newaction(action) actions[action.trigger] = action.execute end
function dofile(file)
    _SCRIPT_DIR = path.getdirectory(file)
    return assert(loadfile(file))()
end
include = dofile
function project(name)
    if name then
        projects[name] = projects[name] or { name = name, files = {}, includedirs = {}, dependson = {} }
        current = projects[name]
    end
    return current
end
for name in ("files includedirs dependson buildcommands targetdir"):gmatch("%S+") do
    _G[name] = function(value) current[name] = type(value) == "table" and table.join(current[name] or {}, value) or value end
end
for name in ("workspace configurations location kind language targetname filter enablepch debugdir"):gmatch("%S+") do
    _G[name] = function() end
end

function actions.gmake()
    local function near(file) return path.getrelative(directory .. "/build", path.getabsolute(file)) end
    local top = { "all:" }
    os.mkdir("build/bin")
    for name, each in pairs(projects) do
        table.insert(top, ("all: %s\n.PHONY: %s\n%s: %s"):format(name, name, name, table.concat(each.dependson, " ")))
        table.insert(top, ("\t@$(MAKE) -f %s.make"):format(name))
        local rules = { "all:" }
        if each.buildcommands then
            table.insert(rules, "\t" .. each.buildcommands[1])
        else
            local program = near(each.targetdir) .. "/" .. name
            table.insert(rules, ("all: %s\n%s:\n\tcc -o $@ $^\n-include *.d"):format(program, program))
            for _, file in ipairs(each.files) do
                local object = file:match("([^/]+)%.c$") .. ".o"
                table.insert(rules, ("%s: %s\n%s: %s"):format(program, object, object, near(file)))
                table.insert(rules, ("\tcc -MD -MP -I%s -I'%s' -c -o $@ $<"):format(near(each.includedirs[1]), each.includedirs[2]))
            end
        end
        io.writefile(("build/%s.make"):format(name), table.concat(rules, "\n") .. "\n")
    end
    io.writefile("build/Makefile", table.concat(top, "\n") .. "\n")
end

dofile(_MAIN_SCRIPT)
for name in pairs(_OPTIONS) do
    assert(options[name], "invalid option '" .. name .. "'")
end
premake.action.call(_ACTION)
