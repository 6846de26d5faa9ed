- name: each actor has its own style, and only the current one's evaluations count
  turns:
    - {user: a game, model: {route: game}, expect: {actor: game, states: [playing], graded: []}}
    - {user: my move, expect: {graded: [won]}}
    - {user: a visit, model: {route: visit}, expect: {actor: visit, at: pick}}
    - {user: let me see, expect: {graded: [], at: pick}}
    - {user: tomorrow, model: {values: {day: tomorrow}}, expect: {said: [Visit booked.], actor: front}}
    - {user: back to the game, model: {route: game}, expect: {actor: game, states: [playing]}}
    - {user: checkmate, model: {answers: {won: true}}, expect: {said: [You won.], actor: front, states: []}}
