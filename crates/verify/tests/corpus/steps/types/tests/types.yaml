- name: every type is read from words
  turns:
    - {user: I am Kim Lee, model: {values: {who: Kim Lee}}, expect: {vars: {who: Kim Lee, size: 2}}}
    - {user: nope, expect: {vars: {agreed: false}, model_calls: 0}}
    - {user: "0.1", expect: {vars: {weight: 0.1}, model_calls: 0}}
    - {user: $12.50, expect: {vars: {price: 12.5}, model_calls: 0}}
    - {user: March 9th, expect: {vars: {day: 2027-03-09}, model_calls: 0}}
    - {user: March 9th, expect: {vars: {born: 2026-03-09, day: 2027-03-09}, model_calls: 0}}
    - {user: 2:30 pm, expect: {vars: {hour: "14:30"}, model_calls: 0}}
    - {user: tomorrow at 3pm, expect: {vars: {moment: "2027-03-02T20:00:00Z"}}, model: {values: {moment: tomorrow at 3pm}}}
    - {user: (202) 555-0143, expect: {vars: {phone: "+12025550143"}, model_calls: 0}}
    - {user: ham and basil, model: {values: {toppings: ham and basil}}, expect: {vars: {toppings: [ham, basil]}}}
    - {user: it is X-1, model: {values: {reference: X-1}}, expect: {vars: {reference: null}, at: reference_q}}
    - {user: it is R-1, model: {values: {reference: R-1}}, expect: {said: ["Size 2, $12.50, 0.3."], status: ended}}

- name: today is the agent's, not UTC's
  now: 2027-03-01T02:00:00Z
  turns:
    - {user: Kim tomorrow, model: {values: {who: Kim, day: tomorrow}}, expect: {vars: {day: 2027-03-01}}}

- name: a session may override the time zone
  now: 2027-03-01T02:00:00Z
  timezone: Asia/Tokyo
  turns:
    - {user: Kim tomorrow, model: {values: {who: Kim, day: tomorrow}}, expect: {vars: {day: 2027-03-02}}}

- name: a session may override the locale
  locale: en-GB
  turns:
    - {user: Kim 04/05/2027, model: {values: {who: Kim, day: 04/05/2027}}, expect: {vars: {day: 2027-05-04}}}
