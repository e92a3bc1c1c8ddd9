-- A merge sort: unlike `table.sort` it is stable, the same on every VM, and has no quadratic input.
local floor = math.floor

local function sort_range(list, spare, first, last, less)
  local middle = floor((first + last) / 2)
  if first < middle then sort_range(list, spare, first, middle, less) end
  if middle + 1 < last then sort_range(list, spare, middle + 1, last, less) end
  if not less(list[middle + 1], list[middle]) then return end
  local count = middle - first + 1
  for i = 1, count do spare[i] = list[first + i - 1] end
  local left, right, to = 1, middle + 1, first
  while left <= count do
    if right <= last and less(list[right], spare[left]) then
      list[to], right = list[right], right + 1
    else
      list[to], left = spare[left], left + 1
    end
    to = to + 1
  end
end

---Sorts in place.
---@generic T
---@param list T[]
---@param less fun(a: T, b: T): boolean
---@return T[] list
return function(list, less)
  if #list > 1 then sort_range(list, {}, 1, #list, less) end
  return list
end
