name: one-approver
prompt: You handle refunds.
steps:
  - id: manager
    ask_person: "Refund?"
    buttons: [Approve, Reject]
    allowed: [ann, bo]
    into: approval
    reminders: {1h: [{notify: First reminder.}], 3h: [{notify: Second reminder.}, {say: Still waiting.}]}
    within: 1d
    expired: [{end: Nobody answered., outcome: expired}]
  - say: "{{ approval.choice }} by {{ approval.by }}."
  - {id: last, ask: "Anything else?", into: rest}
