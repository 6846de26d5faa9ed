name: questions
prompt: You take bookings.
variables:
  guests: integer
  day: date
  allergy: {type: choice, options: [nuts, milk]}
graph:
  nodes:
    booking: {state: Take the booking.}
    elsewhere: {state: Chat.}
    guests_q: {ask: "How many?", into: guests}
    day_q: {ask: "Which day?", into: day}
    booked: {end: Booked.}
    large: {watch: guests != null && guests > 8}
    deposit: {say: Large parties pay a deposit.}
    birthday: {evaluate: It is a birthday.}
    cheers: {say: Happy birthday.}
    allergic: {evaluate: They have an allergy.}
    allergy_q: {ask: "Which allergy?", into: allergy}
    quits: {evaluate: They would rather chat.}
    rude: {evaluate: They are abusive.}
    hang_up: {end: Goodbye.}
  edges:
    - start -> booking -> guests_q -> day_q -> booked
    - booking -> large
    - large.yes -> deposit
    - booking -> birthday
    - birthday.yes -> cheers
    - booking -> allergic
    - allergic.yes -> allergy_q
    - booking -> quits
    - quits.yes -> elsewhere
    - rude.yes -> hang_up
