-- For wrk: operations of one cent under new keys, spread over accounts whose ids differ in a number.
local prefix, work, family, accounts, batch_size = "", "", "", 1, 1
local sent, refused = 0, 0
---@type string[] the holds or payments that still lack their child
local parents = {}

---@param arguments string[] the API key, a prefix that no other run has used, the kind of work, the
---start of the accounts' ids, their number, and the payments in a request
function init(arguments)
  wrk.headers["Authorization"] = "Bearer " .. arguments[1]
  prefix, work, family = arguments[2], arguments[3], arguments[4]
  accounts, batch_size = tonumber(arguments[5]), tonumber(arguments[6])
end

---@return string
local function account()
  return family .. math.random(0, accounts - 1)
end

---@return string the field of a new key
local function key()
  sent = sent + 1
  return string.format('"idempotency_key": "%s%d"', prefix, sent)
end

---@return string the fields of one payment or hold
local function spending()
  return string.format('%s, "account": "%s", "amount": 1, "currency": "USD"', key(), account())
end

---@param path string
---@param fields string
---@return string
local function post(path, fields)
  return wrk.format("POST", "/api/" .. path, nil, "{" .. fields .. "}")
end

---@param route string
---@param step string
---@return string the step of a parent that waits for it, or else a new parent
local function parent_or_child(route, step)
  local parent = table.remove(parents)
  return parent and post(route .. "/" .. parent .. "/" .. step, key()) or post(route, spending())
end

---@type table<string, fun(): string>
local requests = {
  payments = function()
    return post("payments", spending())
  end,
  batches = function()
    local operations = {}
    for index = 1, batch_size do
      operations[index] = '{"type": "payment", ' .. spending() .. "}"
    end
    return post("batches", '"operations": [' .. table.concat(operations, ",") .. "]")
  end,
  holds = function()
    return parent_or_child("holds", "capture")
  end,
  refunds = function()
    return parent_or_child("payments", "refunds")
  end,
  splits = function()
    local legs = '[{"to": "seller%d", "amount": 1}, {"to": "courier%d", "amount": 1}]'
    legs = legs:format(math.random(0, accounts - 1), math.random(0, accounts - 1))
    return post("transfers", string.format('%s, "from": "%s", "currency": "USD", "legs": %s', key(), account(), legs))
  end,
  spenders = function()
    local spenders = string.format('["member:%d", "key:%d"]', math.random(10), math.random(10))
    return post("payments", spending() .. ', "spenders": ' .. spenders)
  end,
  pages = function()
    return wrk.format("GET", "/api/payments?account=" .. account())
  end,
}

---@return string
function request()
  return requests[work]()
end

---@param status integer
---@param headers table<string, string>
---@param body string
function response(status, headers, body)
  refused = refused + (status == 503 and 1 or 0)
  if (work == "holds" or work == "refunds") and status == 201 and body:find('"parent":null', 1, true) then
    parents[#parents + 1] = headers["location"]:match("[^/]+$")
  end
end

---Each refusal makes one client wait, as its `Retry-After` asks.
---@return integer milliseconds
function delay()
  if refused == 0 then
    return 0
  end
  refused = refused - 1
  return 1000
end

---Prints the run's figures as the last line.
---@param summary {requests: integer, duration: integer, errors: table<string, integer>}
---@param latency {percentile: fun(self: any, percent: number): number}
function done(summary, latency)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write + errors.timeout
  print(summary.requests, errors.status, broken, summary.duration, latency:percentile(99))
end
