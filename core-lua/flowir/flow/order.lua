-- Canonical names: among the nodes whose inputs are named, the smallest key is named next.
local bytes = require("flowir.portable.bytes")
local encode = require("flowir.flow.encode")

---@param nodes Node[] a valid graph
---@param content_keys table<Node, string>
---@param visits table<Node, integer> the pre-order from the output, which breaks ties
---@return Node[] ordered each with `name` and `index` set
return function(nodes, content_keys, visits)
  local less, keys = bytes.order(), {}
  local ready = {} -- largest first

  local function make_ready(node)
    local key = content_keys[node] .. "\1" .. table.concat(encode.input_names(node), ",")
    keys[node] = key
    local low, high = 1, #ready + 1
    while low < high do
      local middle = math.floor((low + high) / 2)
      local other = ready[middle]
      local goes_first
      if key == keys[other] then goes_first = visits[node] < visits[other] else goes_first = less(key, keys[other]) end
      if goes_first then low = middle + 1 else high = middle end
    end
    table.insert(ready, low, node)
  end

  local waiting, readers = {}, {}
  for _, node in ipairs(nodes) do waiting[node], readers[node] = #node.inputs, {} end
  for _, node in ipairs(nodes) do
    for _, input in ipairs(node.inputs) do table.insert(readers[input], node) end
    if #node.inputs == 0 then make_ready(node) end
  end

  local ordered = {}
  while #ready > 0 do
    local node = table.remove(ready)
    node.index, node.name = #ordered, string.format("n%d", #ordered)
    ordered[#ordered + 1] = node
    for _, reader in ipairs(readers[node]) do
      waiting[reader] = waiting[reader] - 1
      if waiting[reader] == 0 then make_ready(reader) end
    end
  end
  return ordered
end
