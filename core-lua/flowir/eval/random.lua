-- The seeded generator behind `sample` and `jitter`: Park and Miller's minimal standard.
local wide = require("flowir.portable.wide")

local M = wide.MODULUS

---@param seed number?
---@return fun(): number draw between 0 and 1
return function(seed)
  local state = wide.residue(seed or 0)
  if state == 0 then state = M - 1.0 end
  local function draw()
    state = wide.residue(16807 * state)
    return state / M
  end
  for _ = 1, 4 do draw() end
  return draw
end
