-- Arithmetic past 32 bits. Every product stays below 2^53, so doubles and 64-bit integers agree.
local byte = string.byte

local wide = {}

-- A sum with ZERO has the widest exact type: an integer where those have 64 bits, else a double.
local ZERO = 2147483647 + 1 > 0 and 0 or 0.0
local M1, M2 = 2147483647, 2147483629

wide.MODULUS = M1

---@param number number any finite number
---@return number residue modulo 2^31 - 1, never negative
function wide.residue(number)
  local rest = math.fmod(number + 0.0, M1)
  -- A tiny negative fraction rounds up to the modulus itself.
  return rest < 0 and math.fmod(rest + M1, M1) or rest + 0.0
end

---Folds the bytes into h1 = 31 h1 + b and h2 = 37 h2 + b, each with its own modulus.
---@param text string
---@param h1 integer
---@param h2 integer
---@return number h1
---@return number h2
function wide.fold(text, h1, h2)
  h1, h2 = h1 + ZERO, h2 + ZERO
  local whole = #text - #text % 8
  for at = 1, whole, 8 do
    local a, b, c, d, e, f, g, h = byte(text, at, at + 7)
    h1 = ((((h1 * 31 + a) * 31 + b) * 31 + c) * 31 + d) % M1
    h1 = ((((h1 * 31 + e) * 31 + f) * 31 + g) * 31 + h) % M1
    h2 = ((((h2 * 37 + a) * 37 + b) * 37 + c) * 37 + d) % M2
    h2 = ((((h2 * 37 + e) * 37 + f) * 37 + g) * 37 + h) % M2
  end
  for at = whole + 1, #text do
    local b = byte(text, at)
    h1, h2 = (h1 * 31 + b) % M1, (h2 * 37 + b) % M2
  end
  return h1, h2
end

---@param encoding string
---@return string
function wide.fingerprint(encoding)
  return string.format("%d-%d", wide.fold(encoding, 5381, 52711))
end

return wide
