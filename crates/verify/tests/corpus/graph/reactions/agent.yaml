name: reactions
prompt: You run a help line.
graph:
  nodes:
    talking: {state: Talk.}
    closing: {state: Close.}
    upset: {evaluate: They are upset.}
    swears: {evaluate: They swear., repeat: true}
    finished: {evaluate: They are finished.}
    curious: {evaluate: They are curious.}
    sorry: {say: I am sorry.}
    glad: {say: Good to hear.}
    puzzled: {notify: Mood unclear.}
    warn: {say: Language please.}
    tell: {say: Here is a fact.}
    reopen: {evaluate: They have more.}
  edges:
    - start -> talking
    - talking -> curious
    - talking -> finished
    - talking -> swears
    - talking -> upset
    - upset.yes -> sorry
    - upset.no -> glad
    - upset.unclear -> puzzled
    - swears.yes -> warn
    - finished.yes -> closing
    - curious.yes -> tell
    - closing -> reopen
    - reopen.yes -> talking
