-- Exact conversion between positive doubles and decimal digits, for VMs whose own cannot be trusted.
-- A decimal is `digits, point`, worth 0.digits * 10^point. A binary is `mantissa, exponent`, worth m * 2^e.
local bytes = require("flowir.portable.bytes")

local format = string.format

local decimal = {}

local LIMB, TWO_52, TWO_53, LEAST_EXPONENT = 1e7, 4503599627370496.0, 9007199254740992.0, -1074

local POWERS = { [0] = 1.0 }
for i = 1, 22 do POWERS[i] = POWERS[i - 1] * 10 end
---The powers of ten that a double holds exactly.
decimal.POWERS = POWERS

---@param digits string
---@return number # exact for up to 15 digits
function decimal.whole(digits)
  local value = 0.0
  for i = 1, #digits do value = value * 10 + (string.byte(digits, i) - 48) end
  return value
end

---@param digits string
---@return string
function decimal.without_trailing_zeros(digits)
  local last = #digits
  while last > 0 and string.byte(digits, last) == 48 do last = last - 1 end
  return string.sub(digits, 1, last)
end

local function multiply_add(limbs, factor, carry)
  local i = 1
  while limbs[i] or carry > 0 do
    local sum = (limbs[i] or 0.0) * factor + carry
    limbs[i] = math.fmod(sum, LIMB)
    carry, i = (sum - limbs[i]) / LIMB, i + 1
  end
end

---The digits of a binary or, with `midpoint`, of the number halfway to the next one.
local function expand(mantissa, exponent, midpoint)
  local limbs = {}
  multiply_add(limbs, 1, mantissa)
  if midpoint then
    multiply_add(limbs, 2, 1)
    exponent = exponent - 1
  end
  local base, factor = exponent < 0 and 5 or 2, 1.0
  for _ = 1, math.abs(exponent) do
    factor = factor * base
    if factor > LIMB then
      multiply_add(limbs, factor, 0)
      factor = 1.0
    end
  end
  multiply_add(limbs, factor, 0)
  local parts = { format("%d", limbs[#limbs]) }
  for i = #limbs - 1, 1, -1 do parts[#parts + 1] = string.sub(format("%d", limbs[i] + LIMB), 2) end
  local digits = table.concat(parts)
  return decimal.without_trailing_zeros(digits), #digits + math.min(exponent, 0)
end

local function normalize(mantissa, exponent)
  while mantissa < TWO_52 and exponent > LEAST_EXPONENT do mantissa, exponent = mantissa * 2, exponent - 1 end
  while mantissa >= TWO_53 or exponent < LEAST_EXPONENT do mantissa, exponent = mantissa / 2, exponent + 1 end
  return mantissa, exponent
end

---@param number number positive and finite
---@return string digits all of them
---@return integer point
function decimal.from_double(number) return expand(normalize(number + 0.0, 0)) end

local function estimate(digits, point)
  local lead = string.sub(digits, 1, 17)
  local mantissa, exponent = normalize(decimal.whole(lead), 0)
  local scale = point - #lead
  while scale ~= 0 do
    local step = math.max(-22, math.min(22, scale))
    mantissa, exponent = normalize(step > 0 and mantissa * POWERS[step] or mantissa / POWERS[-step], exponent)
    scale = scale - step
  end
  return mantissa - math.fmod(mantissa, 1), exponent
end

---Whether the decimal rounds to something above this binary, ties going to the even one.
local function rounds_above(digits, point, mantissa, exponent)
  local middle, middle_point = expand(mantissa, exponent, true)
  if point ~= middle_point then return point > middle_point end
  if digits == middle then return math.fmod(mantissa, 2) == 1 end
  return bytes.order()(middle, digits)
end

---@param digits string with no zero at either end
---@param point integer
---@return number nearest
function decimal.to_double(digits, point)
  local mantissa, exponent = estimate(digits, point)
  while rounds_above(digits, point, mantissa, exponent) do mantissa, exponent = normalize(mantissa + 1, exponent) end
  while mantissa > 0 do
    local below, below_exponent = mantissa - 1, exponent
    if mantissa == TWO_52 and exponent > LEAST_EXPONENT then below, below_exponent = TWO_53 - 1, exponent - 1 end
    if rounds_above(digits, point, below, below_exponent) then break end
    mantissa, exponent = below, below_exponent
  end
  for _ = 1, math.abs(exponent) do mantissa = exponent < 0 and mantissa / 2 or mantissa * 2 end
  return mantissa
end

return decimal
