use serde_json::json;

use crate::http::Request;
use crate::mocks::{Python, connected, failed, mentions, succeeded};

#[tokio::test]
async fn the_examples_backend_has_their_data_and_writes_once_for_a_key() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/backend.py");
    let Some(backend) = Python::start("http.server", &[script, "0"]) else { return };
    let tools =
        connected(json!({"kind": "http", "base_url": format!("http://127.0.0.1:{}", backend.next_json())}));
    let get =
        async |path: &str| succeeded(Request::new(&format!("GET {path}"), json!({})).on(&tools, "").await);
    let total = async |path| get(path).await["total"].take();

    assert_eq!([total("/invoices/INV-7").await, total("/orders/PO-3").await], [120, 100]);
    assert_eq!(total("/invoices/INV-8").await, total("/orders/PO-4").await);
    assert_eq!(get("/patients/204518").await["name"], "Ana");
    mentions(&get("/faq?q=what is my deductible").await["answers"][0], "$250");

    let pay = async |key, pin| {
        Request::new("POST /payments", json!({"payee": "Water", "amount": 40.5, "pin": pin}))
            .on(&tools, key)
            .await
    };
    for (key, reference) in [("a", "R-1"), ("a", "R-1"), ("b", "R-2")] {
        assert_eq!(succeeded(pay(key, "1234").await)["reference"], reference);
    }
    assert_eq!(failed(pay("a", "9999").await).status, Some(422));
    assert_eq!(failed(pay("c", "0000").await).status, Some(402));
    let writes = get("/writes").await;
    let repeated: Vec<_> = writes.as_array().unwrap().iter().map(|write| write["repeated"] == true).collect();
    assert_eq!(repeated, [false, true, false, true, false]);
}
