# The examples' workspace. Start their services with `python3 examples/backend.py`.
# With no `models`, the embedded model is used. With no `mail`, email goes to .onbook/outbox/.
connections:
  bank: {kind: http, base_url: "${BACKEND_URL:-http://127.0.0.1:8970}"}
  claims: {kind: http, base_url: "${BACKEND_URL:-http://127.0.0.1:8970}"}
  finance: {kind: http, base_url: "${BACKEND_URL:-http://127.0.0.1:8970}"}
  shop: {kind: http, base_url: "${BACKEND_URL:-http://127.0.0.1:8970}"}
  records: {kind: http, base_url: "${BACKEND_URL:-http://127.0.0.1:8970}"}
  tables: {kind: http, base_url: "${BACKEND_URL:-http://127.0.0.1:8970}"}
