//! Text on its way to and from Slack.

const ELLIPSIS: char = '…';

/// Escaped text in at most `most` pieces of at most `limit` characters, ending in an ellipsis if some is left out.
///
/// Slack does not say what a character is, so they are counted after escaping and in UTF-16, the strictest way.
pub(crate) fn pieces(text: &str, limit: usize, most: usize) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() && pieces.len() < most {
        let mut end = fitting(rest, limit);
        let cut = end < rest.len() && pieces.len() + 1 == most;
        if cut {
            end = fitting(rest, limit - 1);
        } else if end < rest.len() {
            end = rest[..end].rfind(char::is_whitespace).filter(|space| *space > end / 2).unwrap_or(end);
        }
        pieces.push(rest[..end].chars().flat_map(escaped).chain(cut.then_some(ELLIPSIS)).collect());
        rest = rest[end..].trim_start();
    }
    pieces
}

pub(crate) fn cut(text: &str, limit: usize) -> String {
    pieces(text, limit, 1).pop().unwrap_or_default()
}

pub(crate) fn fits(text: &str, limit: usize) -> bool {
    fitting(text, limit) == text.len()
}

/// The length in bytes of the longest beginning that fits.
fn fitting(text: &str, limit: usize) -> usize {
    let mut width = 0;
    let over = text.char_indices().find(|(_, c)| {
        width += escaped(*c).map(char::len_utf16).sum::<usize>();
        width > limit
    });
    over.map_or(text.len(), |(index, _)| index)
}

fn escaped(c: char) -> impl Iterator<Item = char> {
    let entity = match c {
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        _ => "",
    };
    entity.chars().chain(entity.is_empty().then_some(c))
}

/// What the person typed. Slack wraps addresses, numbers and mentions in `<target|label>`; those of `bot` are dropped.
pub(crate) fn plain(text: &str, bot: Option<&str>) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('<')
        && let Some((inside, after)) = after.split_once('>')
    {
        plain.push_str(before);
        rest = after;
        let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
        let name = |sign: char, id: &str| {
            format!("{sign}{}", if label.is_empty() { id } else { label.trim_start_matches(sign) })
        };
        plain.push_str(&match target.split_at_checked(1) {
            Some(("@", user)) if Some(user) == bot => {
                rest = rest.trim_start_matches([' ', ',', ':']);
                continue;
            }
            Some(("@" | "!", id)) => name('@', id),
            Some(("#", id)) => name('#', id),
            _ if label.is_empty() => target.trim_start_matches("mailto:").to_owned(),
            _ if target.starts_with("tel:") || target.trim_end_matches('/').ends_with(label) => {
                label.to_owned()
            }
            _ => format!("{label} ({target})"),
        });
    }
    plain.push_str(rest);
    plain.trim().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_slack_adds_to_a_message_is_undone() {
        for (sent, typed) in [
            ("<@UBOT>: it's <mailto:ana@example.com|ana@example.com>", "it's ana@example.com"),
            ("<tel:+14155550100|(415) 555-0100> or <http://a.test|a.test>", "(415) 555-0100 or a.test"),
            ("see <https://a.test/?a=1&amp;b=2|this>", "see this (https://a.test/?a=1&b=2)"),
            ("<@U2> <#C1|billing> <!here> <!subteam^S1|@ops>", "@U2 #billing @here @ops"),
            ("1 &lt; 2 &amp;&amp; &amp;lt;", "1 < 2 && &lt;"),
        ] {
            assert_eq!(plain(sent, Some("UBOT")), typed);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

        #[test]
        fn pieces_fit_and_keep_the_text(text in "([<>&a \n😀é]|&lt;|<!here>){0,30}", limit in 6..20usize, most in 1..9usize) {
            let pieces = pieces(&text, limit, most);
            prop_assert!(pieces.len() <= most);
            for piece in &pieces {
                prop_assert!(!piece.is_empty() && piece.encode_utf16().count() <= limit && !piece.contains(['<', '>']));
            }
            let solid = |text: &str| text.replace(char::is_whitespace, "");
            let read = solid(&pieces.iter().map(|piece| plain(piece, None)).collect::<String>());
            match read.strip_suffix(ELLIPSIS) {
                Some(beginning) => prop_assert!(solid(&text).starts_with(beginning)),
                None => prop_assert_eq!(read, solid(&text)),
            }
        }
    }
}
