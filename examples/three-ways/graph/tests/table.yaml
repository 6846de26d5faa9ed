# The same file is in steps/, phases/ and graph/.

- name: a table is booked
  tools: {book: {returns: {reference: T-12}}}
  turns:
    - start:
      model: {replies: [{say: "How many guests?"}]}
      expect: {said: ["How many guests?"], at: party}
    - user: there will be four of us
      model: {values: {guests: four}, replies: [{say: "Which day?"}]}
      expect: {vars: {guests: 4}, said: ["Which day?"], at: evening}
    - user: March 5th
      model: {values: {day: March 5th}}
      expect: {said: [A table for 4, March 5], at: sure, called: []}
    - user: yes please
      expect:
        called: [{tool: book, with: {guests: 4, day: 2027-03-05}}]
        said: [T-12]
        outcome: booked
        model_calls: 0

- name: both answers may come at once
  turns:
    - &both
      user: two of us, tomorrow
      model: {values: {guests: two, day: tomorrow}}
      expect: {vars: {guests: 2, day: 2027-03-02}, at: sure, model_calls: 1}

- name: a side question is answered
  turns:
    - user: when do you serve dinner?
      model: {intent: aside, replies: [{say: From 6 to 10.}]}
      expect: {said: [From 6 to 10.], at: party}

- name: a day in the past is refused
  turns:
    - user: two of us, yesterday
      model: {values: {guests: two, day: yesterday}}
      expect: {vars: {guests: 2, day: null}, at: evening}

- name: a correction is confirmed again
  turns:
    - *both
    - user: yes, but make it three
      model: {intent: "yes", values: {guests: three}}
      expect: {said: [A table for 3], called: [], at: sure}
    - restart:
    - {user: "yes", expect: {called: [{tool: book, with: {guests: 3}}], status: ended}}

- name: a correction can take the other branch
  turns:
    - *both
    - user: actually we are twelve
      model: {values: {guests: twelve}}
      expect: {sent: [A party of 12], called: [], outcome: referred}

- name: the model cannot say yes for the user
  turns:
    - *both
    - {user: my sister chose it, model: {intent: "yes"}, expect: {called: [], at: sure}}

- name: a refused booking is reported
  tools: {book: {fails: no tables left}}
  turns:
    - *both
    - {user: "yes", expect: {said: [we are full], outcome: full}}
