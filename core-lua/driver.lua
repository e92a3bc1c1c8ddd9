-- The driver protocol on a stock interpreter: one JSON request a line in, one reply a line out.
local here = (arg and arg[0] or ""):match("^(.*[/\\])") or "./"
package.path = here .. "?.lua;" .. here .. "?/init.lua;" .. package.path

local flowir = require("flowir")

for line in io.lines() do
  io.stdout:write(flowir.handle(line), "\n")
  io.stdout:flush()
end
