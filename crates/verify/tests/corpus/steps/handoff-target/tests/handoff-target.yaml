- name: it can be started directly
  inputs: {number: "9"}
  turns:
    - {start: , expect: {said: [Billing here for 9], agent: handoff-target}}
