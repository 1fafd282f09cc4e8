//! Tests that need the conformance cases or GNU binutils.

#[path = "../it/agreement.rs"]
mod agreement;
mod emotion_engine;

fn main() {
    sameframe_testkit::run(emotion_engine::tests());
}
