//! The text of a PDF, from a library that panics on many files and recurses without end on a few.

use std::collections::HashMap;
use std::sync::Once;
use std::{panic, thread};

use pdf_extract::content::Content;
use pdf_extract::{
    Dictionary, Document, MediaBox, Object, ObjectId, OutputDev, OutputError, PlainTextOutput, Transform,
};
use unicode_normalization::UnicodeNormalization;

use super::documents::tidy;
use super::packing;

const THREAD: &str = "onbook-pdf";
const STACK: usize = 64 * 1024 * 1024;
const PAGE_BREAK: &str = "\u{c}";
const DEEPEST: usize = 64;
/// Forms that one page may draw, counting repeats.
const MOST_FORMS: usize = 1_000_000;

pub(super) fn pages(bytes: &[u8]) -> Result<Vec<String>, String> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        // A panic on this thread is reported as an error about the file; any other is left to the old hook.
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(THREAD) {
                report(panic);
            }
        }));
    });
    thread::scope(|scope| {
        let reader = thread::Builder::new().name(THREAD.into()).stack_size(STACK);
        let reading = reader.spawn_scoped(scope, || extract(bytes)).map_err(|error| error.to_string())?;
        reading.join().unwrap_or_else(|_| Err(damaged("it uses a font or feature that cannot be read")))
    })
}

fn extract(bytes: &[u8]) -> Result<Vec<String>, String> {
    packing::check_tables(bytes)?;
    let mut document = Document::load_mem(bytes).map_err(damaged)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| "it needs a password")?;
    }
    blank_images(&mut document);
    packing::check_streams(&document)?;
    let forms = Forms::new(&document);
    if !document.page_iter().all(|page| forms.is_finite(page)) {
        return Err(damaged("its pages contain themselves"));
    }
    let mut text = String::new();
    pdf_extract::output_doc(&document, &mut Paged(PlainTextOutput::new(&mut text))).map_err(damaged)?;
    if text.trim().is_empty() {
        return Err("it holds no text; a scan needs text recognition (OCR) first".into());
    }
    Ok(text.split(PAGE_BREAK).map(tidy).collect())
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is not a readable PDF ({cause}); export it again, or convert it to text")
}

/// The library would read their pixels as drawing instructions. Attachments, which may be large, go too.
fn blank_images(document: &mut Document) {
    for object in document.objects.values_mut() {
        if let Object::Stream(stream) = object
            && (is_a(&stream.dict, b"Image") || stream.dict.has_type(b"EmbeddedFile"))
        {
            stream.set_plain_content(Vec::new());
        }
    }
}

fn is_a(dictionary: &Dictionary, subtype: &[u8]) -> bool {
    dictionary.get(b"Subtype").and_then(Object::as_name).is_ok_and(|name| name == subtype)
}

/// Finds the loops that would overflow the library's stack, which no thread can survive.
struct Forms<'a> {
    document: &'a Document,
    /// Each form, with the names of those that it draws.
    draws: HashMap<ObjectId, (&'a Dictionary, Vec<Object>)>,
}

impl<'a> Forms<'a> {
    fn new(document: &'a Document) -> Self {
        let draws = document.objects.iter().filter_map(|(id, object)| {
            let form = object.as_stream().ok().filter(|stream| is_a(&stream.dict, b"Form"))?;
            let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
            let drawn =
                Content::decode(&content).ok()?.operations.into_iter().filter(|op| op.operator == "Do");
            Some((*id, (&form.dict, drawn.flat_map(|op| op.operands).collect())))
        });
        Self { document, draws: draws.collect() }
    }

    fn is_finite(&self, page: ObjectId) -> bool {
        let page = self.document.get_dictionary(page).ok();
        let ancestry: Vec<_> =
            std::iter::successors(page, |node| self.member(node, b"Parent")).take(DEEPEST).collect();
        let resources = ancestry.iter().find_map(|node| self.member(node, b"Resources"));
        let named = resources.and_then(|resources| self.member(resources, b"XObject"));
        let mut pending: Vec<_> = named.into_iter().flatten().map(|(_, form)| (form, resources, 0)).collect();
        for _ in 0..MOST_FORMS {
            let Some((form, inherited, depth)) = pending.pop() else { return ancestry.len() < DEEPEST };
            let Some((form, names)) = form.as_reference().ok().and_then(|id| self.draws.get(&id)) else {
                continue;
            };
            if depth == DEEPEST {
                break;
            }
            let resources = self.member(form, b"Resources").or(inherited);
            let named = resources.and_then(|resources| self.member(resources, b"XObject"));
            let drawn = names.iter().filter_map(|name| named?.get(name.as_name().ok()?).ok());
            pending.extend(drawn.map(|form| (form, resources, depth + 1)));
        }
        false
    }

    fn member(&self, of: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
        of.get_deref(key, self.document).and_then(Object::as_dict).ok()
    }
}

/// Plain text with a break after each page. The library's own way to get pages ends silently at a bad one.
struct Paged<'a>(PlainTextOutput<&'a mut String>);

type Written = Result<(), OutputError>;

impl OutputDev for Paged<'_> {
    fn begin_page(&mut self, number: u32, media: &MediaBox, art: Option<(f64, f64, f64, f64)>) -> Written {
        self.0.begin_page(number, media, art)
    }

    fn end_page(&mut self) -> Written {
        self.0.output_character(&Transform::identity(), 0.0, 0.0, 0.0, PAGE_BREAK)
    }

    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        spacing: f64,
        size: f64,
        glyph: &str,
    ) -> Written {
        let mut text = String::new();
        for c in glyph.chars() {
            match c {
                'ﬀ'..='ﬆ' => text.extend(c.nfkc()),
                _ => text.push(if c.is_control() { ' ' } else { c }),
            }
        }
        self.0.output_character(at, width, spacing, size, &text)
    }

    fn begin_word(&mut self) -> Written {
        self.0.begin_word()
    }

    fn end_word(&mut self) -> Written {
        self.0.end_word()
    }

    fn end_line(&mut self) -> Written {
        self.0.end_line()
    }
}
