-- The data operations on single values. Each gives a value, or nil and why it failed.
local json = require("flowir.json.value")
local number = require("flowir.portable.number")

local format = string.format

local values = {}

local function is_finite(value) return value - value == 0 end

---@return number[]? doubles a boolean reads as 1 or 0
---@return string? problem
local function numbers_of(inputs)
  local doubles = {}
  for i = 1, #inputs do
    local input = inputs[i]
    doubles[i] = type(input) == "boolean" and (input and 1.0 or 0.0) or json.number(input)
    if not doubles[i] then return nil, format("input %d must be a number or a boolean, not %s", i, json.kind(input)) end
  end
  return doubles
end

---@param condition Json
---@return 2|3|nil position of the input that `choose` passes on
---@return string? problem
function values.chosen(condition)
  local doubles, problem = numbers_of({ condition })
  if not doubles then return nil, problem end
  return doubles[1] ~= 0 and 2 or 3
end

function values.choose(_, inputs)
  local position, problem = values.chosen(inputs[1])
  if not position then return nil, problem end
  return inputs[position]
end

function values.compare(options, inputs)
  if options.expected then
    if type(inputs[1]) ~= "string" then return nil, "input 1 must be text, not " .. json.kind(inputs[1]) end
    -- Loaded here so that a flow that compares no text never reads the table.
    return require("flowir.portable.caseless")(inputs[1], options.expected) == (options.op == "eq")
  end
  local doubles, problem = numbers_of(inputs)
  if not doubles then return nil, problem end
  local a, b = doubles[1], doubles[2] or options.threshold
  return ({ gt = a > b, gte = a >= b, lt = a < b, lte = a <= b, eq = a == b, ne = a ~= b })[options.op]
end

local function folding(step)
  return function(doubles)
    local result = doubles[1]
    for i = 2, #doubles do result = step(result, doubles[i]) end
    return result
  end
end

local sum = folding(function(a, b) return a + b end)

-- Each works from left to right, so that every driver rounds alike.
local CALCULATIONS = {
  sum = sum,
  product = folding(function(a, b) return a * b end),
  min = folding(math.min),
  max = folding(math.max),
  avg = function(doubles) return sum(doubles) / #doubles end,
  weighted = function(doubles, weights)
    local terms = {}
    for i = 1, #doubles do terms[i] = doubles[i] * weights[i] end
    return sum(terms) / sum(weights)
  end,
}

function values.math(options, inputs)
  local doubles, problem = numbers_of(inputs)
  if not doubles then return nil, problem end
  local result = CALCULATIONS[options.op](doubles, options.weights)
  if not is_finite(result) then return nil, "the result is not a finite number" end
  return { json_kind = "number", text = number.format_js(result) }
end

return values
