-- Compares texts without regard to case, composed accents or surrounding white space.
local unicode = require("flowir.portable.utf8")
local tables = require("flowir.portable.fold_table")

local floor, gmatch = math.floor, string.gmatch

local function hex(digits) return floor(tonumber(digits, 16)) end

local SPACES, FOLDS = {}, {}
for code in gmatch(tables.spaces, "%x+") do SPACES[unicode.encode(hex(code))] = true end
for from, to in gmatch(tables.folds, "(%x+):(%S+)") do FOLDS[unicode.encode(hex(from))] = to end

local function fold(character)
  if FOLDS[character] then
    return (string.gsub(FOLDS[character], "(%x+),?", function(code) return unicode.encode(hex(code)) end))
  end
  -- A Hangul syllable decomposes by arithmetic (The Unicode Standard, section 3.12).
  local syllable = #character == 3 and (unicode.decode(character, 1) or 0) - 0xAC00
  if not syllable or syllable < 0 or syllable >= 11172 then return character end
  return unicode.encode(0x1100 + floor(syllable / 588)) .. unicode.encode(0x1161 + floor(syllable % 588 / 28))
    .. (syllable % 28 > 0 and unicode.encode(0x11A7 + syllable % 28) or "")
end

---@return string? folded nil once it is sure to have more than `limit` bytes
local function folded(text, limit)
  local pieces, last = {}, 0
  for character in gmatch(text, ".[\128-\191]*") do
    if not SPACES[character] then
      last = #pieces + 1
      if last > limit then return nil end
      pieces[last] = fold(character)
    elseif last > 0 and #pieces <= limit then
      pieces[#pieces + 1] = fold(character)
    end
  end
  return table.concat(pieces, "", 1, last)
end

---@param text string
---@param expected string the shorter one, which bounds the work
---@return boolean
return function(text, expected)
  local wanted = folded(expected, #expected)
  return folded(text, #wanted) == wanted
end
