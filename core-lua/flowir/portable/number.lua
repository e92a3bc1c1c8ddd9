-- Number text, the same on every VM and in every locale. No decimal point is ever shown to the VM.
local decimal = require("flowir.portable.decimal")

local find, format, match, rep, sub = string.find, string.format, string.match, string.rep, string.sub
local floor, trim = math.floor, decimal.without_trailing_zeros

local number = {}

-- `math.huge` is finite on gopher-lua.
local INFINITY = 1e308 * 10
number.INFINITY = INFINITY

-- No double, and no midpoint of two, has more digits than this.
local DECISIVE_DIGITS = 780

local function native_double(digits, point) return tonumber(digits .. "e" .. format("%d", point - #digits)) end

local function native_digits(value)
  local first, rest, sign, power = match(format("%.24e", value), "^(%d)%D+(%d+)e([+-])(%d+)$")
  if not first then return nil end
  return trim(first .. rest), floor(decimal.whole(power)) * (sign == "-" and -1 or 1) + 1
end

local TWO_53 = 9007199254740992.0
local is_exact_reader

-- Asked only for a number that needs it, since the test takes longer than loading the rest of the core.
local function reads_exactly()
  if is_exact_reader == nil then
    is_exact_reader = native_double("9007199254740993", 16) == TWO_53
      and native_double("9007199254740993" .. rep("0", DECISIVE_DIGITS) .. "1", 16) == TWO_53 + 2
      and native_double("22250738585072011", -307) == decimal.to_double("22250738585072011", -307)
      and native_double("18", 309) == INFINITY
  end
  return is_exact_reader
end

local writes_exactly = native_digits(1 / 10) == "1000000000000000055511151"
  and native_digits(1 / 3) == "3333333333333333148296163"

local function magnitude(whole, fraction, power_sign, power)
  local digits = whole .. fraction
  local first = find(digits, "[1-9]")
  if not first then return 0.0 end
  local point = #whole - first + 1 + decimal.whole(power) * (power_sign == "-" and -1 or 1)
  if point > 310 then return INFINITY end
  if point < -330 then return 0.0 end
  digits, point = trim(sub(digits, first)), floor(point)
  local scale = point - #digits
  if #digits <= 15 and math.abs(scale) <= 22 then
    -- Both operands are exact, so the one rounding is the right one.
    local exact = decimal.whole(digits)
    return scale < 0 and exact / decimal.POWERS[-scale] or exact * decimal.POWERS[scale]
  end
  if #digits > DECISIVE_DIGITS then digits = sub(digits, 1, DECISIVE_DIGITS) .. "1" end
  return reads_exactly() and native_double(digits, point) or decimal.to_double(digits, point)
end

---@param text string a JSON number
---@return number nearest a double, perhaps infinite; zero has no sign
function number.parse(text)
  if #text <= 15 and not find(text, "%D") then return decimal.whole(text) end
  local sign, whole, fraction, power_sign, power = match(text, "^(%-?)(%d+)%.?(%d*)[eE]?([+-]?)(%d*)$")
  local value = magnitude(whole, fraction, power_sign, power)
  return sign == "-" and value ~= 0 and -value or value
end

---The first `last` digits, plus one in that place.
local function rounded_up(digits, point, last)
  while last > 0 and sub(digits, last, last) == "9" do last = last - 1 end
  if last == 0 then return "1", point + 1 end
  return sub(digits, 1, last - 1) .. string.char(string.byte(digits, last) + 1), point
end

local function rounded_digits(value, precision)
  local digits, point
  if writes_exactly then digits, point = native_digits(value) end
  -- What looks like a tie in 25 digits may not be one.
  if not digits or sub(digits, precision + 1) == "5" then digits, point = decimal.from_double(value) end
  if #digits <= precision then return digits, point end
  local after, last = string.byte(digits, precision + 1) - 48, precision
  local is_tie = after == 5 and #digits == precision + 1
  if after < 5 or (is_tie and string.byte(digits, last) % 2 == 0) then return trim(sub(digits, 1, last)), point end
  return rounded_up(digits, point, last)
end

local function scientific(digits, point, least_width)
  local power = format("%d", math.abs(point - 1))
  return sub(digits, 1, 1) .. (#digits > 1 and "." or "") .. sub(digits, 2)
    .. (point > 0 and "e+" or "e-") .. rep("0", math.max(0, least_width - #power)) .. power
end

local function positional(digits, point)
  if point <= 0 then return "0." .. rep("0", -point) .. digits end
  if #digits <= point then return digits .. rep("0", point - #digits) end
  return sub(digits, 1, point) .. "." .. sub(digits, point + 1)
end

---C's `%.<precision>g`, but zero has no sign.
---@param value number finite
---@param precision? integer 10 to 17; 17 by default
---@return string
function number.format(value, precision)
  if value == 0 then return "0" end
  if value < 0 then return "-" .. number.format(-value, precision) end
  if value < 1e9 and value % 1 == 0 then return format("%d", value) end
  precision = precision or 17
  local digits, point = rounded_digits(value + 0.0, precision)
  if point < -3 or point > precision then return scientific(digits, point, 2) end
  return positional(digits, point)
end

local function shortest_digits(value)
  local function reads_back(digits, point) return number.parse(scientific(digits, point, 1)) == value end
  -- Any 15 digits survive a double, unless it is subnormal.
  for precision = value < 1e-307 and 1 or 15, 16 do
    local digits, point = rounded_digits(value, precision)
    if reads_back(digits, point) then return digits, point end
    -- Doubles are further apart above a power of two than below it, so the farther neighbour may read back.
    digits, point = rounded_up(digits .. rep("0", precision), point, precision)
    if reads_back(digits, point) then return digits, point end
  end
  return rounded_digits(value, 17)
end

---As JavaScript writes a number: the fewest digits that read back as the same double.
---@param value number finite
---@return string
function number.format_js(value)
  if value < 0 then return "-" .. number.format_js(-value) end
  if value < 1e9 and value % 1 == 0 then return number.format(value) end
  local digits, point = shortest_digits(value + 0.0)
  if point < -5 or point > 21 then return scientific(digits, point, 1) end
  return positional(digits, point)
end

---`%.14g` when that reads back as the same double, else `%.17g`.
---@param value number finite
---@return string
function number.format_short(value)
  if value >= 0 and value < 1e9 and value % 1 == 0 then return number.format(value) end
  local short = number.format(value, 14)
  return number.parse(short) == value and short or number.format(value)
end

---@param value number
---@return boolean
function number.is_integer(value) return math.fmod(value + 0.0, 1) == 0 end

return number
