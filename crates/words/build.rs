//! Writes the few facts that are needed of each region's numbering plan as a table, since loading the plans
//! themselves would hold up the first phone number.

use std::fmt::Write;
use std::path::Path;

use phonenumber::metadata::DATABASE;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut regions: Vec<_> = DATABASE.iter().collect();
    regions.sort_by_key(|region| (region.country_code(), !region.is_main_country_for_code(), region.id()));
    let mut table = String::from("&[\n");
    for region in regions {
        let kinds = region.descriptors();
        let kinds = [kinds.fixed_line(), kinds.mobile(), kinds.toll_free(), kinds.voip(), kinds.uan()];
        let lengths = kinds.iter().flatten().flat_map(|kind| kind.possible_length());
        let lengths =
            lengths.fold(0u32, |lengths, length| lengths | 1u32.checked_shl((*length).into()).unwrap_or(0));
        let (id, code, trunk) = (region.id(), region.country_code(), region.national_prefix());
        writeln!(table, "Plan {{ region: {id:?}, code: {code}, trunk: {trunk:?}, lengths: {lengths} }},")?;
    }
    std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("plans.rs"), table + "]")?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
