pub fn tests() -> Vec<sameframe_testkit::Trial> {
    vec![]
}
