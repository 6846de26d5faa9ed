name: keypad
variables:
  account: {type: digits, length: 4}
  extension: digits
  code: digits
steps:
  - {id: account_q, keypad: "Account?", into: account, tries: 2, failed: [{end: Too many tries.}]}
  - {id: extension_q, keypad: "Extension?", into: extension}
  - {id: code_q, keypad: "Code?", into: code, finish: "*"}
  - end: Thanks.
