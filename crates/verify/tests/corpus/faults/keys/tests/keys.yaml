- name: "row 25, keypad: zeros are kept, and outgoing tones are not said"
  channel: phone
  turns:
    - {keys: "0042#", expect: {vars: {code: "0042"}, not_said: ["91"], status: ended, model_calls: 0}}
