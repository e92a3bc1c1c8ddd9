-- The stock driver under a German locale. An interpreter stays in the C locale until told otherwise.
assert(os.setlocale("de_DE.UTF-8"), "the locale de_DE.UTF-8 is missing")

local function prove_locale()
  -- LuaJIT writes numbers without the C library, so there only the names of days show the locale.
  assert(os.date("!%A", 0) == "Donnerstag", "the locale is not in force")
  assert(rawget(_G, "jit") or string.format("%.1f", 0.5) == "0,5", "numbers have no decimal comma")
end

prove_locale()
arg[0] = "core-lua/driver.lua" -- luacheck: ignore 122
dofile(arg[0])
prove_locale()
