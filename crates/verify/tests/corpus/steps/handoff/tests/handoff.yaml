- name: another agent takes over the conversation, and a trigger does not
  turns:
    - {start: , expect: {agent: handoff}}
    - {user: "123", expect: {said: [Passing you on., Billing here for 123], agent: handoff-target, at: month_q}}
    - restart:
    - {user: "4", expect: {vars: {month: 4, number: "123"}, said: [Month 4.], status: ended}}
