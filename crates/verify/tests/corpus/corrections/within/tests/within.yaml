- name: the wording of a say does not use a value
  turns:
    - user: Oslo
    - user: sorry, Rome
      model: {values: {city: Rome}}
      expect: {vars: {city: Rome}, not_said: [lovely], called: [], at: nights_q}

- name: a correction costs no try
  turns:
    - user: Oslo
    - {user: "sorry, Rome", model: {values: {city: Rome}}}
    - {user: "sorry, Oslo", model: {values: {city: Oslo}}}
    - {user: "sorry, Rome", model: {values: {city: Rome}}, expect: {at: nights_q, status: active}}

- name: a correction goes back to the first use, keeps other answers, and does not repeat a say
  tools: {quote: [{returns: {price: 200}}, {returns: {price: 300}}]}
  turns:
    - user: Oslo
    - user: "2"
    - {user: "4", expect: {said: ["Book at 200?"]}}
    - user: wait, 3 nights
      model: {values: {nights: "3"}}
      expect:
        called: [{tool: quote, with: {nights: 3}}]
        said: [It costs 300., "Book at 300?"]
        not_said: [Breakfast, How many, lovely]
        vars: {guests: 4, offer: {price: 300}}

- name: what the flow derived is undone
  turns:
    - user: Oslo
    - {user: "10", expect: {vars: {long: true}}}
    - {user: make that 2 nights, model: {values: {nights: "2"}}, expect: {vars: {long: null, nights: 2}, at: guests_q}}

- name: a confirmation since the first use is void
  turns:
    - user: Oslo
    - user: "2"
    - user: "4"
    - {user: "yes", expect: {at: beds_q}}
    - {user: "sorry, Rome", model: {values: {city: Rome}}, expect: {called: [quote], at: sure}}

- name: a value that nothing has used is replaced, and the confirmation stands
  turns:
    - user: Oslo
    - user: "2"
    - user: "4"
    - user: "yes"
    - {user: "sorry, 5 guests", model: {values: {guests: "5"}}, expect: {vars: {guests: 5}, called: [], at: beds_q}}

- name: saying the same value again is no correction
  turns:
    - user: Oslo
    - user: "2"
    - {user: 4 of us in Oslo, model: {values: {guests: "4", city: Oslo}}, expect: {called: [], at: sure}}

- name: an answer and a correction in one message both count
  turns:
    - user: Oslo
    - user: "2"
    - user: 4 of us, and make it Rome
      model: {values: {guests: "4", city: Rome}}
      expect: {called: [{tool: quote, with: {city: Rome}}], vars: {guests: 4}, at: sure}

- name: two corrections go back once
  turns:
    - user: Oslo
    - user: "2"
    - user: Rome instead, for 3 nights
      model: {values: {nights: "3", city: Rome}}
      expect: {called: [{tool: quote, with: {city: Rome, nights: 3}}], at: guests_q}

- name: after a write a used value stays, and an unused one is still replaced
  turns:
    - user: Oslo
    - user: "2"
    - user: "4"
    - user: "yes"
    - {user: "2", expect: {called: [book]}}
    - {user: "sorry, Rome", model: {values: {city: Rome}}, expect: {said: [no longer], vars: {city: Oslo}, called: [], at: last}}
    - {user: "sorry, 5 guests", model: {values: {guests: "5"}}, expect: {vars: {guests: 5}, not_said: [no longer], called: []}}
