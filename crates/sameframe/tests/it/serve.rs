//! `serve`'s answers to bad messages. The codes are JSON-RPC 2.0's. `tests/mcp_client.py` tries its tools
//! with the protocol's own client.

use std::fs::File;

use serde_json::{Value as Json, json};

use crate::program::counter;

#[test]
fn every_request_is_answered_and_nothing_else_is() {
    let scratch = counter("", "");
    let messages = r#"{"id":1,"method":5}
        {"method":"notifications/initialized"}
        {"id":2,"method":"unknown"}
        {"id":3,"result":{}}
        {"id":
        {"id":4,"method":"ping"}"#;
    scratch.write("messages", messages);
    let input = File::open(scratch.path("messages")).unwrap();
    let output = scratch.command(&["serve", "s.toml"]).stdin(input).output().unwrap();
    let replies = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>();
    let codes = replies.map(Result::unwrap).map(|own| json!([own["id"], own["error"]["code"]]));
    assert_eq!(
        codes.collect::<Json>(),
        json!([[1, -32600], [2, -32601], [null, -32700], [4, null]])
    );
}
