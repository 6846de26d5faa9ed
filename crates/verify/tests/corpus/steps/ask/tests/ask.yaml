- name: say speaks exactly and needs no model
  turns:
    - start:
      expect: {said: [Welcome., "How many guests?"], at: guests_q, status: active, model_calls: 0, outcome: null}

- name: plain answers need no model, verbatim keeps the whole reply, and again asks for a filled variable
  turns:
    - {user: four, expect: {vars: {guests: 4}, at: room_q, model_calls: 0}}
    - {user: terrace, expect: {at: code_q, model_calls: 0}}
    - {user: "007", expect: {vars: {code: "007"}, model_calls: 0}}
    - {user: kim@example.com, expect: {at: note_q, model_calls: 0}}
    - user: "Well, make it 9 candles, please!"
      model: {values: {guests: "9"}}
      expect: {vars: {note: "Well, make it 9 candles, please!", guests: 4}, at: recount, model_calls: 0}
    - {user: "5", expect: {said: [5 in the terrace.], status: ended, outcome: booked}}

- name: an invalid value is refused with the retry text
  turns:
    - {user: "40", expect: {said: [Between one and twelve], vars: {guests: null}, at: guests_q}}
    - {user: "4", expect: {at: room_q}}

- name: the third miss runs the failed handler, which apologises and tells the inbox
  turns:
    - {user: "40", expect: {status: active}}
    - {user: blue whale, expect: {status: active, sent: []}}
    - {user: "0", expect: {status: failed, said: [orry]}}

- name: tries sets the number of misses, and a failed branch goes on after the step
  turns:
    - user: "4"
    - {user: the cellar, expect: {at: room_q, not_said: [pick one]}}
    - {user: the attic, expect: {said: [I'll pick one., "Your code?"], vars: {room: garden}, at: code_q}}

- name: each question has its own tries
  turns:
    - user: "40"
    - user: "41"
    - user: "4"
    - {user: the cellar, expect: {at: room_q, status: active}}

- name: unlimited tries never run out
  turns:
    - user: "4"
    - user: garden
    - user: "1"
    - user: "12"
    - user: "1234"
    - user: none of those
    - {user: "12345", expect: {at: code_q, status: active}}

- name: declining skips an optional question
  turns:
    - user: "4"
    - user: garden
    - user: "123"
    - {user: "that is my own business", model: {intent: decline}, expect: {vars: {email: null}, at: note_q}}

- name: declining a question that is not optional is a miss
  turns:
    - &declines {user: that is my own business, model: {intent: decline}, expect: {at: guests_q}}
    - *declines
    - {user: that is my own business, model: {intent: decline}, expect: {status: failed}}

- name: answers given early skip their questions, but not one marked again
  turns:
    - user: 4 of us on the terrace, code 123, kim@example.com
      model: {values: {guests: "4", room: terrace, code: "123", email: kim@example.com}}
      expect: {at: note_q, not_said: [Which room, Your code, Your email], model_calls: 1}
    - {user: none, expect: {at: recount}}

- name: asking to repeat asks again and costs no try
  turns:
    - &repeats {user: "the what now?", model: {intent: repeat}, expect: {said: ["How many guests?"], at: guests_q}}
    - *repeats
    - *repeats
    - *repeats
    - {user: "4", expect: {at: room_q}}

- name: a value that the user did not say is dropped
  turns:
    - {user: a few of us, model: {values: {guests: "3"}}, expect: {vars: {guests: null}, at: guests_q}}
