- name: the script does not advance, and no try is spent
  turns:
    - {user: lots and lots, expect: {at: count_q}}
    - &down {user: the usual for me, model: {fails: true}, expect: {said: [again], status: active}}
    - *down
    - {user: "3", expect: {at: size_q}}

- name: the third outage in a row fails
  turns:
    - *down
    - *down
    - {user: the usual for me, model: {fails: true}, expect: {status: failed}}

- name: a turn that works starts the count again
  turns:
    - *down
    - *down
    - {user: maybe 3 of those, model: {values: {count: "3"}}}
    - *down
    - *down

- name: a plain answer needs no provider
  turns:
    - {user: "3", model: {fails: true}, expect: {at: size_q}}
