- name: a tool's result and record fill a task's variables
  channel: task
  tools: {fetch: [{returns: {total: 5}}, {returns: {total: 6}}]}
  turns:
    - start:
      model: {replies: [{call: fetch}, {record: {verdict: pay}}, {record: {score: 3}}, {call: fetch}, {record: {summary: Fine.}}]}
      expect: {vars: {invoice: {total: 5}, verdict: pay, score: 3, summary: Fine.}, called: [fetch, fetch], status: ended, model_calls: 5}

- name: once the gate passes, calls that have not started are refused
  turns:
    - start:
      model: {replies: [[{call: fetch}, {call: note}]]}
      expect: {called: [fetch], at: decide, offered: []}

- name: a failed call fills nothing
  tools: {fetch: {fails: gone}}
  turns:
    - {start: , model: {replies: [{call: fetch}]}, expect: {vars: {invoice: null}, at: gather}}

- name: record writes only this phase's variables that are the model's
  turns:
    - start:
      model: {replies: [{record: {invoice: {total: 0}}}, {call: fetch}, {record: {summary: Early., owner: Eve, invoice: {total: 0}}}]}
      expect: {vars: {summary: null, owner: Ann, invoice: {total: null}}, at: decide}

- name: record is parsed and validated
  turns:
    - start:
      model: {replies: [{call: fetch}, {record: {verdict: maybe}}, {record: {score: 11}}]}
      expect: {vars: {verdict: null, score: null}, at: decide}

- name: with no user, running out of rounds is a failure
  channel: task
  turns:
    - start:
      model: {replies: [{call: other}, {call: other}, {call: other}, {call: fetch}]}
      expect: {called: [other, other, other], status: failed}

- name: a write is withheld for the rest of its phase, across turns
  turns:
    - {start: , model: {replies: [{call: note}, {say: Noted.}]}, expect: {called: [note]}}
    - {user: again, model: {replies: [{call: note}]}, expect: {called: [], offered: [fetch, other]}}
