-- Admission of a policy term: check, normalize, encode.
local Faults = require("flowir.admit.faults")
local check = require("flowir.term.check")
local encode = require("flowir.term.encode")
local normalize = require("flowir.term.normalize")
local schema = require("flowir.term.schema")
local wide = require("flowir.portable.wide")

---@class AdmittedTerm
---@field sort string
---@field term Term the normal form
---@field encoding string
---@field fields Fields those it was admitted with
---@field at? Place

local admit = {}

---Admits a term that is part of a larger document.
---@param value Json?
---@param sort string?
---@param at Place?
---@param cx Admission
---@return AdmittedTerm?
function admit.within(value, sort, at, cx)
  local before = cx.faults.count
  local checked = check(value, sort, at, cx)
  if cx.faults.count > before then return nil end
  local term = normalize(checked, cx.faults)
  if cx.faults.count > before then return nil end
  local encoding = encode.VERSION .. ":" .. term.encoding
  return { sort = schema.operations[term[1]].sort, term = term, encoding = encoding, fields = cx.fields, at = at }
end

---@param value Json?
---@param sort string? nil for any
---@param fields Fields
---@return AdmittedTerm?
---@return Failure?
function admit.term(value, sort, fields)
  local faults = Faults.new("invalid_policy")
  local admitted = admit.within(value, sort, nil, { faults = faults, fields = fields })
  if not admitted then return nil, faults:refusal() end
  return admitted
end

local function conjuncts(predicate)
  if predicate[1] == "top" then return {} end
  if predicate[1] ~= "and" then return { predicate.encoding } end
  local encodings = {}
  for i = 2, #predicate do encodings[i - 1] = predicate[i].encoding end
  return encodings
end

---What a host is told about a term.
---@param admitted AdmittedTerm
---@param with_plan boolean? add the normal form, and the conjuncts of its predicate
---@return { sort: string, encoding: string, fingerprint: string, term?: Term, conjuncts?: string[] }
function admit.report(admitted, with_plan)
  local sort, term = admitted.sort, admitted.term
  local report = { sort = sort, encoding = admitted.encoding, fingerprint = wide.fingerprint(admitted.encoding) }
  if with_plan then
    report.term = term
    report.conjuncts = sort == "Pred" and conjuncts(term) or sort == "Policy" and conjuncts(term[2]) or nil
  end
  return report
end

return admit
