name: handoff
variables:
  account: {type: digits, length: 3}
steps:
  - {ask: "Account?", into: account}
  - {trigger: handoff-target, with: {number: "{{ account }}"}}
  - say: Passing you on.
  - {handoff: handoff-target, with: {number: "{{ account }}"}}
