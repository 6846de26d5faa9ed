name: two-requests
prompt: You handle requests.
actors:
  refund:
    when: They want a refund.
    steps:
      - {ask_person: "Refund?", buttons: [Approve, Reject], into: first}
      - say: Refund {{ first.choice }}.
  credit:
    when: They want credit.
    steps:
      - {id: credit_q, ask_person: "Credit?", buttons: [Approve, Reject], into: second}
      - say: Credit {{ second.choice }}.
