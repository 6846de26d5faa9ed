use onbook_words::{agreement, authored_answer, plain_intent};

use crate::table;

#[track_caller]
fn check(question: &str, rows: &str) {
    table(rows, |reply| format!("{:?}", agreement(reply, question, "en-US")));
}

const PAY: &str = "Pay $40 to Landlord on Thursday, March 4, 2027?";

#[test]
fn agreeing() {
    check(PAY, "
        yes ;; Y ;; 👍 ;; 👍🏽 ;; ok ;; sure ;; no problem ;; why not ;; sure, why not! ;; that's right, thanks ;; please do => Yes
        yes, go ahead and send it ;; sounds good to me ;; that is correct ;; that's all correct ;; send it ;; yes that's the one => Yes
        that will do ;; okay, do it ;; yes it is ;; I said yes ;; yes, no changes ;; I confirm ;; that would be great => Yes
        yes, what's their address? ;; Great. How long will it take? ;; yes, forty dollars ;; yes, on Thursday => YesAndMore
        yes, how long until it arrives? ;; sure, how much is it per month? ;; yes, the 4th of March => YesAndMore
        yes, can you tell me if there is a fee? ;; yes, pay the landlord ;; correct, when will it arrive? => YesAndMore
    ");
}

#[test]
fn refusing() {
    check(PAY, "
        no ;; n ;; Nope, thanks though ;; hmm, not really ;; absolutely not ;; 👎 ;; no, that's all ;; that's wrong ;; no, it's fine => No
        no, make it 45 ;; don't send it ;; that isn't right ;; I can't agree to that ;; no, go ahead ;; no, problem => NoAndMore
    ");
}

#[test]
fn nothing_qualified_is_a_yes() {
    check(PAY, "
        hmm, I suppose it might be ;; maybe ;; I guess so ;; yes I think ;; probably, yes ;; not sure ;; I don't know ;; yeah right => Unclear
        yes if it's free ;; only if it's today ;; yes, but hurry ;; yes when I get paid ;; ok as long as it's free ;; yes, later => Unclear
        is that right? ;; is that right ;; ok? ;; yes? ;; that's right? ;; are you sure ;; yes, $40? ;; is it ok ;; can you send it? => Unclear
        yes, make it 45 ;; yes, water instead ;; actually yes ;; yes wait ;; ok cancel it ;; please correct it ;; yes, to Water => Unclear
        yes 45 ;; yes, fifty ;; yes, on Friday ;; yes tomorrow ;; sure, in April ;; yes, €40 ;; yes, twice ;; yes, 40k ;; yes, next week => Unclear
        yeah no ;; yes, don't ;; thanks ;; I'm good ;; okay, that's all ;; good morning ;; good question ;; right now ;; ok, what's the fee? => Unclear
        he said yes ;; do I just say yes ;; why not send half ;; confirm the amount for me ;; yes 🤔 ;; great, another fee ;; would that work => Unclear
        yes, per month ;; yes, what about the other one? ;; yes, what is the fee before I agree? ;; yes, after lunch => Unclear
        is everything correct ;; should work ;; exactly what is this ;; yes in case it's free ;; yes eventually ;; yes :( => Unclear
        yes, to my brother ;; yes, send it to me ;; yes, from savings ;; yes, to water ;; yes, send it to mum ;; yes, 40 times ;; do it yourself => Unclear
        yes, $4 ;; yes, March 40 ;; yes, make the payment smaller ;; correct amount is 45 ;; perfect, now change the payee ;; yes, I said water => Unclear
    ");
    check(PAY, "... ;; ? => Unclear");
    check("I found a dentist nearby.", "Great. Where are they? => Unclear");
}

#[test]
fn polite_refusals_are_not_agreement() {
    check(
        "Is there anything else?",
        "yes please => Yes\n no, that's fine ;; that's all, thanks ;; I'm good => No\n sure ;; all good ;; yes, thank you => Unclear",
    );
    check(
        "Would you like to book it?",
        "sure ;; okay ;; yes, thanks => Yes\n great, thanks ;; okay, thank you ;; that's okay, thanks ;; Great. Where is it? => Unclear",
    );
}

#[test]
fn undoing_agrees_only_with_a_question_that_proposes_it() {
    check(
        "Shall I cancel your order?",
        "yes, cancel it => Yes\n send it ;; cancel ;; yes, change it ;; yes, keep it => Unclear",
    );
    check("Shall I send it, or cancel?", "yes, cancel it => Unclear");
}

#[test]
fn an_author_may_add_words() {
    let (yes, no) = (["sim".into(), "pode ser".into()], ["não".into(), "não pode ser".into()]);
    let rows = "Sim! ;; sim, pode ser => Some(true)\n nao ;; não pode ser => Some(false)\n sim? ;; sim, mas amanhã ;; sim, não ;; pode ;; . => None";
    table(rows, |reply| format!("{:?}", authored_answer(reply, &yes, &no, "pt-BR")));
}

#[test]
fn plain_intents() {
    let rows = "
        agent ;; I want to talk to a real person please ;; can I speak to someone? ;; operator! => human
        cancel ;; never mind ;; no, stop ;; I'd like to cancel ;; forget it => cancel
        what? ;; sorry? ;; could you repeat that please ;; I didn't catch that ;; say that again => repeat
        I'd rather not say ;; skip ;; I prefer not to answer => decline
        don't cancel ;; cancel my order ;; can I cancel? ;; no agent ;; are you a human? ;; I'm an agent ;; someone ;; what time ;; sorry => -
    ";
    table(rows, |reply| plain_intent(reply, "en-US").map_or("-".into(), String::from));
}
