name: secret-elsewhere
variables: {pin: {type: digits, length: 4, secret: true}, pass: {type: text, secret: true}}
steps: [{ask: "PIN?", into: pin}, {confirm: "Go on?"}, {id: pw, ask: "Passphrase?", into: pass}, {end: Logged in.}]
