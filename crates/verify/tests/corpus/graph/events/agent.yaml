name: events
prompt: You answer the phone.
graph:
  nodes:
    open: {state: Talk.}
    hold: {state: They are on hold.}
    hello: {say: Hello.}
    quiet: {event: {silence: 8s}}
    nudge: {say: "Still there?"}
    long: {event: {elapsed: 1m}}
    hurry: {say: Time is short.}
    held: {event: {name: hold}}
    resumed: {event: {name: resume}}
    machine: {event: {name: voicemail}}
    message: {end: Please call us back., outcome: voicemail}
  edges:
    - start -> hello -> open
    - open -> quiet -> nudge
    - open -> long -> hurry
    - open -> held -> hold
    - hold -> resumed -> open
    - machine -> message
