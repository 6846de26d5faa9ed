- name: a call needs no model, and a lone hole keeps its type
  tools: {read: {returns: {total: 12}}}
  turns:
    - {user: read, expect: {called: [{tool: read, with: {id: 3}}], vars: {result: {total: 12}}, model_calls: 0}}

- name: failed sees the error
  tools: {read: {fails: no such total, status: 404}}
  turns:
    - {user: read, expect: {said: ["Failed: http 404 no such total"]}}

- name: a result that does not fit the output is a failure
  tools: {read: {returns: {total: plenty}}}
  turns:
    - {user: read, expect: {said: [Failed], vars: {result: null}}}

- name: a read is reissued after a crash
  tools: {read: [{crash: true}, {returns: {total: 12}}]}
  turns:
    - {user: read, expect: {called: [read, read], said: [Total, "12", Bye.]}}

- name: a refused write runs failed
  tools: {write: {fails: refused}}
  turns:
    - {user: write, expect: {called: [write], said: [Refused., Bye.]}}

- name: an unknown outcome runs unknown
  tools: {write: {unknown: true}}
  turns:
    - {user: write, expect: {called: [write], said: [Not sure., Bye.], not_said: [Refused.]}}

- name: with no failed branch the session fails
  tools: {write: {fails: refused}}
  turns:
    - {user: bare, expect: {status: failed, not_said: [Bye.]}}

- name: with no unknown branch a person may retry
  tools: {write: [{unknown: true}, {returns: {}}]}
  turns:
    - {user: bare, expect: {called: [write], sent: [write], status: parked, not_said: [Bye.]}}
    - restart:
    - {click: {choice: Retry, by: sam}, expect: {called: [write], said: [Bye.], status: ended}}

- name: with no unknown branch a person may close
  tools: {write: {unknown: true}}
  turns:
    - user: bare
    - {click: {choice: Close, by: sam}, expect: {called: [], status: failed}}

- name: an idempotent write is reissued after a crash
  tools: {safe: {crash: true}}
  turns:
    - {user: safe, expect: {called: [safe, safe], said: [Bye.], not_said: [Not sure.]}}
