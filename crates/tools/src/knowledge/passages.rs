//! Gathering a document's text under its headings, and cutting it into passages.

/// About two hundred words: enough to answer from, and few enough to show a model several.
const PASSAGE_BYTES: usize = 1200;
const HEADING_CHARS: usize = 200;
/// Where a passage may end, from the best place to the worst.
const BREAKS: [&[&str]; 4] = [&["\n\n"], &[". ", ".\n", "? ", "! ", "。"], &["\n"], &[" ", "\t"]];

#[derive(Debug)]
pub(super) struct Passage {
    /// The file, and the headings or the page.
    pub source: String,
    pub text: String,
}

pub(super) struct Outline<'a> {
    file: &'a str,
    /// The headings in force, with their levels.
    trail: Vec<(u8, String)>,
    /// Nothing has come since the last heading.
    bare: bool,
    text: String,
    passages: Vec<Passage>,
}

impl<'a> Outline<'a> {
    pub fn new(file: &'a str) -> Self {
        Self { file, trail: Vec::new(), bare: false, text: String::new(), passages: Vec::new() }
    }

    pub fn text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn heading(&mut self, level: u8, heading: &str) {
        let heading = heading.split_whitespace().collect::<Vec<_>>().join(" ");
        if heading.chars().count() > HEADING_CHARS {
            // A paragraph that is only styled as a heading.
            self.text(&format!("\n\n{heading}\n\n"));
        } else if !heading.is_empty() {
            self.label(level, heading);
            self.bare = true;
        }
    }

    /// Like a heading, but not worth a passage when nothing follows it.
    pub fn label(&mut self, level: u8, label: String) {
        self.close(level);
        self.trail.retain(|(above, _)| *above < level);
        self.trail.push((level, label));
    }

    pub fn finish(mut self) -> Vec<Passage> {
        self.close(0);
        self.passages
    }

    fn close(&mut self, next_level: u8) {
        let mut text = std::mem::take(&mut self.text);
        // A heading with nothing under it may be all that there is to say, as in "Closed on Sundays".
        if let Some((level, heading)) = self.trail.last()
            && std::mem::take(&mut self.bare)
            && text.trim().is_empty()
            && next_level <= *level
        {
            text.clone_from(heading);
        }
        let trail: Vec<_> = self.trail.iter().map(|(_, heading)| heading.as_str()).collect();
        let source = if trail.is_empty() {
            self.file.to_owned()
        } else {
            format!("{}, {}", self.file, trail.join(" > "))
        };
        self.passages
            .extend(cut(&text).map(|text| Passage { source: source.clone(), text: text.to_owned() }));
    }
}

fn cut(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let (passage, after) = rest.split_at(end_of_passage(rest));
        rest = after.trim_start();
        (!passage.is_empty()).then(|| passage.trim_end())
    })
}

fn end_of_passage(text: &str) -> usize {
    if text.len() <= PASSAGE_BYTES {
        return text.len();
    }
    let window = &text[..text.floor_char_boundary(PASSAGE_BYTES)];
    let last = |marks: &&[&str]| marks.iter().filter_map(|mark| Some(window.rfind(mark)? + mark.len())).max();
    BREAKS.iter().filter_map(last).find(|end| *end >= PASSAGE_BYTES / 3).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]

        #[test]
        fn cutting_loses_nothing_and_keeps_to_the_size(text in "([a-z]{1,9}|語{1,500}|[ .。]|\n{1,3}){0,60}") {
            let passages: Vec<_> = cut(&text).collect();
            prop_assert!(passages.iter().all(|passage| (1..=PASSAGE_BYTES).contains(&passage.len())));
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(solid(&passages.concat()), solid(&text));
        }
    }
}
