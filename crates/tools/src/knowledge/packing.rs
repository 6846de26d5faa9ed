//! Refuses a PDF whose streams would unpack to more than memory holds. The library unpacks them with no limit, and a
//! failed allocation ends the process.

use std::collections::HashMap;
use std::io::Read;
use std::sync::LazyLock;

use flate2::read::DeflateDecoder;
use pdf_extract::{Dictionary, Document, Object, Stream};
use regex::bytes::Regex;
use weezl::BitOrder;
use weezl::decode::Decoder;

/// Of one stream, or of one page's streams together.
const MOST_BYTES: usize = 32 * 1024 * 1024;
/// Each word of a page's drawing takes a few hundred bytes once it is parsed.
const MOST_WORDS: usize = 2_000_000;
const MOST_BYTES_IN_ALL: usize = 1024 * 1024 * 1024;

/// The tables of objects, which are unpacked while the file loads.
pub(super) fn check_tables(file: &[u8]) -> Result<(), String> {
    static STREAM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)\bobj\b(.*?)(?:endobj|stream\r?\n?(.*?)endstream)").expect("valid")
    });
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)/(\w+)").expect("valid"));
    let mut total = 0;
    for found in STREAM.captures_iter(file) {
        let names: Vec<_> = NAME.find_iter(&found[1]).map(|name| &name.as_bytes()[1..]).collect();
        if let Some(data) = found.get(2)
            && names.iter().any(|name| matches!(*name, b"ObjStm" | b"XRef"))
        {
            total += unpack(data.as_bytes(), &names)?.len();
            within(total, MOST_BYTES_IN_ALL)?;
        }
    }
    Ok(())
}

pub(super) fn check_streams(document: &Document) -> Result<(), String> {
    let (mut sizes, mut total) = (HashMap::new(), 0);
    for (id, object) in &document.objects {
        let Object::Stream(stream) = object else { continue };
        let number = |key: &[u8]| stream.dict.get(b"DecodeParms")?.as_dict()?.get(key)?.as_i64();
        let row = [&b"Columns"[..], b"Colors", b"BitsPerComponent"]
            .map(|key| number(key).unwrap_or(1).max(1) as usize);
        within(row.into_iter().fold(1, usize::saturating_mul), MOST_BYTES)?;
        let data = unpack(&stream.content, &stream.filters().unwrap_or_default())?;
        let words = data.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count();
        total += data.len();
        within(words, MOST_WORDS).and(within(total, MOST_BYTES_IN_ALL))?;
        sizes.insert(*id, (data.len(), words));
    }
    document.page_iter().try_for_each(|page| {
        let parts: Vec<_> = document.get_page_contents(page).iter().filter_map(|id| sizes.get(id)).collect();
        within(parts.iter().map(|part| part.0).sum(), MOST_BYTES)?;
        within(parts.iter().map(|part| part.1).sum(), MOST_WORDS)
    })
}

/// As much as can be read, as the library does with a damaged stream. Other names than filters are passed over.
fn unpack(packed: &[u8], filters: &[&[u8]]) -> Result<Vec<u8>, String> {
    let mut data = packed.to_vec();
    for filter in filters {
        let mut unpacked = Vec::new();
        match *filter {
            b"FlateDecode" => {
                let after_header = DeflateDecoder::new(data.get(2..).unwrap_or_default());
                let _ = after_header.take(MOST_BYTES as u64 + 1).read_to_end(&mut unpacked);
            }
            b"LZWDecode" => {
                let mut decoder = Decoder::with_tiff_size_switch(BitOrder::Msb, 8);
                for piece in data.chunks(1024) {
                    if unpacked.len() > MOST_BYTES
                        || decoder.into_vec(&mut unpacked).decode(piece).status.is_err()
                    {
                        break;
                    }
                }
            }
            b"ASCII85Decode" => {
                let stream =
                    Stream::new(Dictionary::from_iter([("Filter", Object::from("ASCII85Decode"))]), data);
                unpacked = stream.decompressed_content().unwrap_or_default();
            }
            _ => continue,
        }
        within(unpacked.len(), MOST_BYTES)?;
        data = unpacked;
    }
    Ok(data)
}

fn within(size: usize, limit: usize) -> Result<(), String> {
    if size > limit {
        return Err("it unpacks to more than can be read safely; split it, or convert it to text".into());
    }
    Ok(())
}
