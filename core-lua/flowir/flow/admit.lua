-- Admission of a flow: the nodes, the graph, the typed bounds, then canonical names and the encoding.
local Faults = require("flowir.admit.faults")
local admit_term = require("flowir.term.admit")
local check_graph = require("flowir.flow.graph")
local check_node = require("flowir.flow.node").check
local encode = require("flowir.flow.encode")
local json = require("flowir.json.value")
local key_of = require("flowir.portable.bytes").key
local limits = require("flowir.limits")
local order = require("flowir.flow.order")
local shape = require("flowir.admit.shape")
local typed_value = require("flowir.json.typed")

---@class AdmittedFlow
---@field nodes Node[] in canonical order
---@field typed boolean whether the document alone makes it typed
---@field forwards? boolean whether it runs under the operator's deadline, typed or not
---@field encoding string

---Admits each spelling of a policy once, and gives one record for each distinct normal form.
local function policy_admitter(cx)
  local by_source, by_encoding = {}, {}
  return function(value, at)
    local source = type(value) == "table" and value.source and key_of(string.sub(value.source, value.from, value.to))
    if source and by_source[source] then return by_source[source] end
    local policy = admit_term.within(value, "Policy", at, cx)
    if not policy then return nil end
    local slot = key_of(policy.encoding)
    by_encoding[slot] = by_encoding[slot] or policy
    if source then by_source[source] = by_encoding[slot] end
    return by_encoding[slot]
  end
end

local function check_nodes(document, at, cx)
  if json.kind(document) ~= "array" or #document ~= 2 then
    return cx.faults:add(nil, 'a flow is written ["flow", {label: node, ...}]')
  end
  shape.check({ type = "enum", values = { "flow" } }, document[1], { nil, 0 }, cx)
  local written = document[2]
  if json.kind(written) ~= "object" then return shape.mismatch("an object of nodes by label", written, at, cx) end
  if not shape.within({ max = limits.flow_nodes }, #written.keys, " nodes", at, cx) then return nil end
  local nodes = {}
  for label, value in json.members(written) do
    local node = check_node(value, { at, label }, cx)
    node.label, nodes[#nodes + 1] = label, node
  end
  return nodes
end

---@param document Json?
---@param fields Fields
---@param has_typed_input boolean? such an input makes any flow typed
---@return AdmittedFlow?
---@return Failure?
return function(document, fields, has_typed_input)
  local faults, at = Faults.new("invalid_flow"), { nil, 1 }
  local cx = { faults = faults, fields = fields }
  cx.policy = policy_admitter(cx)
  local nodes = check_nodes(document, at, cx)
  if not nodes then return nil, faults:refusal() end
  local visits = check_graph(nodes, at, faults)
  local typed, forwards = false, nil
  for _, node in ipairs(nodes) do typed, forwards = typed or node.typed or false, forwards or node.forwards end
  if typed or has_typed_input then faults:add_flaws({ typed_value.excess(document) }) end
  if faults.count > 0 then return nil, faults:refusal() end

  local keys, parts = {}, {}
  for _, node in ipairs(nodes) do keys[node], parts[node] = encode.content(node) end
  local ordered = order(nodes, keys, visits)
  return { nodes = ordered, typed = typed, forwards = forwards, encoding = encode.flow(ordered, parts) }
end
