-- Shorthands for declaring options and node forms.
local declare = { STRING = { type = "string" }, BOOLEAN = { type = "boolean" } }

---@type fun(max: integer): Shape
function declare.text(max) return { type = "string", min = 1, max = max } end

---@type fun(min: integer, max: integer): Shape
function declare.integer(min, max) return { type = "integer", min = min, max = max } end

---@type fun(...: string): Shape
function declare.one_of(...) return { type = "enum", values = { ... } } end

---@type fun(items: Shape, min: integer?, max: integer): Shape
function declare.list(items, min, max) return { type = "array", items = items, min = min, max = max } end

---@type fun(members: table<string, Shape>, required: string[]): Shape
function declare.record(members, required)
  return { type = "record", members = members, required = required, null_is_absent = true }
end

---@type fun(min: integer, max?: integer): { min: integer, max: integer }
function declare.inputs(min, max) return { min = min, max = max or min } end

return declare
