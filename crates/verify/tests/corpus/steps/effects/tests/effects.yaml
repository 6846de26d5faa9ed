- name: a tool marked as a read is made again after a correction or a crash
  tools: {price: [{crash: true}]}
  turns:
    - {user: "2", expect: {called: [price, price], at: day_q}}
    - {user: make it 3 seats, model: {values: {seats: "3"}}, expect: {called: [{tool: price, with: {seats: 3, code: null}}]}}

- name: a tool marked as a write is not
  tools: {hold: {crash: true}}
  turns:
    - user: "2"
    - {user: tomorrow, expect: {called: [hold], said: [Not sure.]}}

- name: an aside is offered only the tools that the script never names
  turns:
    - user: "can I get a refund?"
      model: {intent: aside, replies: [{call: hold, with: {day: 2027-03-02}}, {call: faq}, {say: You can.}]}
      expect: {offered: [faq], called: [faq], said: [You can., "How many seats?"]}
