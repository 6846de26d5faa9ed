- name: keys are held up to the length, or to the finish key
  channel: phone
  turns:
    - {keys: "12", expect: {said: [], at: account_q, vars: {account: null}}}
    - {keys: "34", expect: {vars: {account: "1234"}, at: extension_q, model_calls: 0}}
    - {keys: "5", expect: {said: [], at: extension_q}}
    - {keys: "6#", expect: {vars: {extension: "56"}, at: code_q}}
    - {keys: "78*", expect: {vars: {code: "78"}, status: ended}}

- name: a finish key after the full length is swallowed
  channel: phone
  turns:
    - {keys: "1234", expect: {at: extension_q}}
    - {keys: "#", expect: {said: [], at: extension_q}}

- name: digits may be typed
  turns:
    - {user: "1234", expect: {vars: {account: "1234"}, model_calls: 0}}
    - {user: "56#", expect: {vars: {extension: "56"}, model_calls: 0}}

- name: too few digits are a miss
  channel: phone
  turns:
    - {keys: "12#", expect: {at: account_q, vars: {account: null}}}
    - {keys: "3#", expect: {said: [Too many tries.], status: ended}}
