- name: declined steps run on a no, and null clears a variable
  turns:
    - user: "2"
    - {user: "no", expect: {said: [From the top., "How many?"], vars: {count: null}, at: count_q}}
    - {user: "3", expect: {said: ["Order 3?"]}}
    - {user: "yes", expect: {outcome: ordered}}

- name: a confirm has tries and a failed branch
  turns:
    - user: "2"
    - {user: hmm, expect: {said: [Another time.], outcome: unsure}}
