name: watches
prompt: You keep score.
variables:
  score: {type: integer, from: flow, default: 0}
graph:
  nodes:
    playing: {state: Play.}
    high: {watch: score > 1}
    up: {say: High.}
    down: {say: Low.}
    point: {event: {name: point}}
    add: {set: {score: "{{ score + 1 }}"}}
    reset: {event: {name: reset}}
    zero: {set: {score: 0}}
    review: {event: {name: review}}
    referee: {ask_person: "Was it in?", buttons: [In]}
    quiet: {event: {silence: 1m}}
    nudge: {say: Your move.}
  edges:
    - start -> playing -> high
    - high.yes -> up
    - high.no -> down
    - point -> add
    - reset -> zero
    - review -> referee
    - playing -> quiet -> nudge
