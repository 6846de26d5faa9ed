use std::path::{Path, PathBuf};

use onbook_flow::Flow;
use onbook_lang::{compile, find_agents};

fn examples() -> Vec<PathBuf> {
    find_agents(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"))
}

#[test]
fn the_examples_compile_with_no_remark_and_survive_storage() {
    assert!(examples().len() >= 6);
    for folder in examples() {
        let compiled = compile(&folder);
        assert!(compiled.diagnostics.is_empty(), "{}", compiled.diagnostics);
        let flow = compiled.flow.unwrap();
        assert_eq!(serde_json::from_str::<Flow>(&serde_json::to_string(&flow).unwrap()).unwrap(), flow);
    }
}
