-- Both languages as JSON, straight from the tables that admission reads.
local fields = require("flowir.term.fields")
local flow_schema = require("flowir.flow.schema")
local json = require("flowir.json.value")
local limits = require("flowir.limits")
local number = require("flowir.portable.number")
local term_schema = require("flowir.term.schema")

---@return JsonObject
return function()
  local built_in = {}
  for name, field in pairs(fields.built_in) do
    built_in[name] = { sort = field.sort, default = field.default == number.INFINITY and "inf" or field.default }
  end
  return json.from_lua({
    versions = { policy = require("flowir.term.encode").VERSION, flow = require("flowir.flow.encode").VERSION },
    sorts = term_schema.sorts,
    operations = term_schema.operations,
    parameters = term_schema.parameters,
    fields = built_in,
    kinds = flow_schema.kinds,
    data_operations = flow_schema.data_operations,
    options = flow_schema.options,
    limits = limits,
    error_codes = { "bad_request", "internal", "invalid_flow", "invalid_json", "invalid_policy", "node_failed" },
  })
end
