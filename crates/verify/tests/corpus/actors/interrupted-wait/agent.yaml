name: interrupted-wait
prompt: You work at a helpdesk.
variables:
  zip: {type: digits, length: 5}
actors:
  refund:
    when: They want a refund.
    steps:
      - {id: manager, ask_person: "Refund?", buttons: [Approve], into: approval, within: 1h, expired: [{say: Expired.}, done]}
      - say: Approved.
  address:
    when: They have moved.
    steps:
      - {id: zip_q, ask: "New ZIP?", into: zip}
      - say: Moved.
