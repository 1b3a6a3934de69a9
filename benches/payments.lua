-- For wrk: payments of one cent under new keys, spread over the accounts a0 to a99.
local prefix, sent = nil, 0

---@param arguments string[] the API key, and a prefix that no other run has used
function init(arguments)
  wrk.headers["Authorization"] = "Bearer " .. arguments[1]
  prefix = arguments[2]
end

---@return string
function request()
  sent = sent + 1
  wrk.headers["Idempotency-Key"] = prefix .. sent
  local body = '{"account": "a' .. math.random(0, 99) .. '", "amount": 1, "currency": "USD"}'
  return wrk.format("POST", "/api/payments", nil, body)
end
