-- An admitted flow as JSON: the plan that a host runs, and the normal form as a flow document.
local admit_term = require("flowir.term.admit")
local encode = require("flowir.flow.encode")
local json = require("flowir.json.value")
local limits = require("flowir.limits")
local parse = require("flowir.json.parse")
local pointer = require("flowir.json.pointer")
local write = require("flowir.json.write")

local export = {}

---A checked value with each policy in it replaced.
local function with_policies(value, replace)
  if type(value) ~= "table" then return value end
  if not value.json_kind then return replace(value) end
  if value.json_kind == "array" then
    local array = json.array()
    for i = 1, #value do array[i] = with_policies(value[i], replace) end
    return array
  end
  local object = json.object()
  for key, member in json.members(value) do json.set(object, key, with_policies(member, replace)) end
  return object
end

---The options whose form in a plan is not their form in a document.
local PLANNED = {
  questions = write,
  routing = function(routing)
    local choices = json.array()
    for name, choice in json.members(routing.values.choices) do
      json.set(choice, "name", name)
      choices[#choices + 1] = choice
    end
    json.set(routing, "choices", choices)
    return routing
  end,
}

---Adds a node's options to `object`, as a plan has them.
---@param object JsonObject
---@param node Node
---@param index_of? fun(policy: AdmittedTerm): integer
---@return JsonObject object
function export.planned_options(object, node, index_of)
  for _, name in ipairs(node.option_names) do
    local value = with_policies(node.options[name], index_of)
    if PLANNED[name] then value = PLANNED[name](value) end
    json.set(object, name, value)
  end
  return object
end

---@param flow AdmittedFlow
---@return { typed: boolean, forwards?: boolean, nodes: JsonObject[], policies: table[] }
function export.plan(flow)
  local nodes, policies, indexes = {}, {}, {}
  local function index_of(policy)
    if not indexes[policy] then
      local report = admit_term.report(policy, true)
      report.path = pointer.format(policy.at)
      indexes[policy] = #policies
      policies[#policies + 1] = report
    end
    return indexes[policy]
  end
  for i, node in ipairs(flow.nodes) do
    local inputs = json.array()
    for j, input in ipairs(node.inputs) do inputs[j] = input.index end
    nodes[i] = export.planned_options({
      json_kind = "object",
      keys = { "name", "label", "kind", "inputs" },
      values = { name = node.name, label = node.label, kind = node.kind, inputs = inputs },
    }, node, index_of)
    json.set(nodes[i], "title", node.title)
  end
  return { typed = flow.typed, forwards = flow.forwards, nodes = nodes, policies = policies }
end

local function free_json(text) return (parse(text, limits.document_depth)) end

---The options that admission holds as JSON text, in whole or in part.
local WRITTEN = {
  value = free_json,
  config = free_json,
  targets = function(targets)
    for _, target in ipairs(targets) do
      if target.values.params then json.set(target, "params", free_json(target.values.params)) end
    end
    return targets
  end,
}

local function normal_term(policy) return json.from_lua(policy.term) end

---@param flow AdmittedFlow
---@return JsonArray
function export.normal(flow)
  local nodes = json.object()
  for _, node in ipairs(flow.nodes) do
    local object = json.object()
    json.set(object, "kind", node.kind)
    for _, name in ipairs(node.option_names) do
      local value = with_policies(node.options[name], normal_term)
      if WRITTEN[name] then value = WRITTEN[name](value) end
      json.set(object, name, value)
    end
    if #node.inputs > 0 then json.set(object, "inputs", json.array(encode.input_names(node))) end
    json.set(nodes, node.name, object)
  end
  return json.array({ "flow", nodes })
end

return export
