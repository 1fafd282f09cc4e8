//! Tests that need the conformance cases or GNU binutils.

#[path = "../it/agreement.rs"]
mod agreement;
mod emotion_engine;
mod r3000;

fn main() {
    sameframe_testkit::run(
        [emotion_engine::tests(), r3000::tests()].into_iter().flatten().collect(),
    );
}
