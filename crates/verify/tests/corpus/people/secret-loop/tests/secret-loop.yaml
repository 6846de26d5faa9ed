- name: a visible evaluation never sees the reply to a secret question
  inputs: &token {token: s3cr3t-token}
  tools: {check: {fails: wrong}}
  turns:
    - {user: "ugh, 5173", model: {answers: {upset: true}}, expect: {graded: [], model_calls: 0, hidden: ["5173"]}}

- name: a secret asked for twice hides both answers, and a secret input stays hidden too
  inputs: *token
  tools: {check: [{fails: 5173 is wrong}, {returns: {seen: s3cr3t-token}}]}
  turns:
    - {user: "5173", expect: {said: [That is not it., "PIN?"], at: pin_q}}
    - user: "8264"
      expect: {called: [{tool: check, with: {pin: "8264", token: s3cr3t-token}}], states: [inside]}
    - {user: hello, expect: {hidden: ["5173", "8264", s3cr3t-token]}}
