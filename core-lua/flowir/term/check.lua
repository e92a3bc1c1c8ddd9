-- Checks a term's operations, arities, sorts and parameters.
local Faults = require("flowir.admit.faults")
local bytes = require("flowir.portable.bytes")
local json = require("flowir.json.value")
local limits = require("flowir.limits")
local schema = require("flowir.term.schema")
local shape = require("flowir.admit.shape")

---@class Term
---@field [1] string the operation; its arguments follow
---@field at? Place where it was written
---@field encoding? string without the version; set on a normal form

local function names_of(sort)
  local names = {}
  for name, operation in pairs(schema.operations) do
    if not sort or operation.sort == sort then names[#names + 1] = name end
  end
  return bytes.sort(names)
end

local function arity_message(name, operation, found)
  local wanted = #operation.args == 0 and "no arguments"
    or operation.variadic and "one or more " .. operation.args[1] .. " terms"
    or "the arguments (" .. table.concat(operation.args, ", ") .. ")"
  return string.format("%s takes %s, but has %d", Faults.quote(name), wanted, found)
end

local function check(value, sort, at, depth, tally, cx)
  local faults = cx.faults
  tally.terms = tally.terms + 1
  if tally.terms > limits.term_count then
    return faults:add(at, string.format("a policy may hold at most %d terms", limits.term_count))
  end
  if depth > limits.term_depth then
    return faults:add(at, string.format("terms may be nested at most %d levels deep", limits.term_depth))
  end
  if json.kind(value) ~= "array" then
    return shape.mismatch("a " .. (sort or "policy") .. " term, written [operation, arguments...]", value, at, cx)
  end
  local name = value[1]
  if type(name) ~= "string" then
    return shape.mismatch("the name of an operation", name, name ~= nil and { at, 0 } or at, cx)
  end
  local operation = schema.operations[bytes.key(name)]
  if not operation then return faults:unknown({ at, 0 }, "operation", name, names_of(sort)) end
  if sort and operation.sort ~= sort then
    faults:add(at, "expected a term of sort " .. sort .. ", but " .. Faults.quote(name) .. " is " .. operation.sort)
  end
  if operation.variadic and #value < 2 or not operation.variadic and #value - 1 ~= #operation.args then
    return faults:add(at, arity_message(name, operation, #value - 1))
  end

  local term = { name, at = at }
  for i = 2, #value do
    if tally.terms > limits.term_count then return nil end
    local wanted = schema.type_at(operation, i)
    local parameter = schema.parameters[wanted]
    if parameter then
      term[i] = shape.check(parameter, value[i], { at, i - 1 }, cx)
    else
      term[i] = check(value[i], wanted, { at, i - 1 }, depth + 1, tally, cx)
    end
  end
  return term
end

---@param value Json?
---@param sort string? nil for any
---@param at Place?
---@param cx Admission
---@return Term? # meaningful only when no fault was added
return function(value, sort, at, cx) return check(value, sort, at, 1, { terms = 0 }, cx) end
