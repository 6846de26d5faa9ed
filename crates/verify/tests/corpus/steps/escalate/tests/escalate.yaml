- name: on success the script has ended
  channel: phone
  turns:
    - {user: desk, expect: {status: ended, not_said: [Try later.], called: []}}

- name: a failed transfer runs its steps and goes on
  channel: phone
  tools: {escalate: {fails: busy}}
  turns:
    - {user: desk, expect: {said: [Nobody answered., Try later.]}}

- name: in chat a person takes over, and the agent stays quiet
  turns:
    - {user: inbox, expect: {status: parked, not_said: [Try later.]}}
    - {user: "hello?", expect: {said: [], model_calls: 0, status: parked}}
    - {click: {choice: Close, by: sam}, expect: {status: ended, not_said: [Try later.]}}
