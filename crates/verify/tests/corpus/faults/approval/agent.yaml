name: approval
prompt: You handle refunds.
variables:
  amount: integer
tools:
  receipt: {email: {connection: mail}}
  refund: {input: {amount: integer}, http: {connection: api, post: /refunds}}
rules:
  - {name: approved first, call: refund, after: manager}
phases:
  - id: approve
    use: []
    do:
      - {call: receipt, with: {to: kim@example.com, subject: Received, body: We have your request.}}
      - {id: amount_q, ask: "How much?", into: amount}
      - id: manager
        ask_person: "Refund {{ amount }}?"
        buttons: [Approve, Reject]
        into: approval
        within: 1d
        expired: [{end: Nobody answered., outcome: expired}]
      - {if: approval.choice != 'Approve', then: [{end: Rejected., outcome: rejected}]}
      - {id: sure, confirm: "Send it now?"}
      - {call: refund, with: {amount: "{{ amount }}"}, unknown: [{end: We will check., outcome: unknown}]}
      - {end: Refunded., outcome: refunded}
