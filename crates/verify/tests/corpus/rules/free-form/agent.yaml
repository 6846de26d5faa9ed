name: free-form
prompt: You handle refunds.
tools:
  verify: {input: {code: digits}, http: {connection: api, get: /verify}}
  refund: {input: {order: text, amount: integer}, http: {connection: api, post: /refunds}}
  coupon: {http: {connection: api, post: /coupons}}
rules:
  - {name: verified first, call: refund, after: verify}
  - {name: small only, call: refund, only_if: args.amount <= 100}
  - {name: refund once, call: refund, at_most: 1, per: args.order}
  - {name: one coupon, call: coupon, at_most: 1}
