//! Generated programs with arrays of structs that gain members. The truth is the linker's symbols, and
//! the compiler's `sizeof` and `offsetof`.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use fastrand::Rng;
use sameframe_carry::Carry;
use sameframe_codemap::Program;
use sameframe_formats::Symbols;
use sameframe_testkit::{Trial, program, test};

use crate::generated::{TARGETS, Target, build};

const ARRAYS: usize = 12;
const ITEMS: u32 = 8;
const FUNCTIONS: usize = 72;
const TYPES: [&str; 4] = ["int", "unsigned", "short", "unsigned char"];

/// For each array, its members' names and types.
type Structs = Vec<Vec<(usize, &'static str)>>;

/// The functions, and each array and member that they use. The code names only the later items of a
/// third of the arrays, indexes another third too, and also passes the items of the rest to functions.
fn functions(rng: &mut Rng, structs: &Structs) -> (String, BTreeSet<(usize, usize)>) {
    let (mut text, mut used) = (String::new(), BTreeSet::new());
    for (own, members) in structs.iter().enumerate().filter(|(own, _)| own % 3 == 2) {
        let last = members.len() - 1;
        writeln!(
            text,
            "int h{own}(struct S{own} *p, int a) {{ return p->m{last} += (a ^ {}) + p->m1; }}",
            own + 300
        )
        .unwrap();
        used.extend([(own, 1), (own, last)]);
    }
    for name in 0..FUNCTIONS {
        let (own, mut body) = (name % ARRAYS, String::new());
        for _ in 0..rng.usize(2..5) {
            let (member, item, n) =
                (rng.usize(..structs[own].len()), rng.u32(1..ITEMS), rng.u32(1..250));
            let form = rng.usize(..[2, 4, 5][own % 3]);
            body += &match form {
                0 => format!("a = (a ^ {n}) + pool{own}[{item}].m{member};"),
                1 => format!("if (a & {n}) pool{own}[{item}].m{member} = a;"),
                2 => format!("a += pool{own}[a & 7].m{member} ^ {n};"),
                3 => format!("for (int i = 0; i < a; i++) pool{own}[i].m{member} -= {n};"),
                _ => format!("a = h{own}(&pool{own}[a & 7], {n});"),
            };
            used.extend((form < 4).then_some((own, member)));
        }
        writeln!(text, "int f{name}(int a) {{ {body} return a ^ {}; }}", name + 1000).unwrap();
    }
    let calls: String = (0..FUNCTIONS).map(|name| format!("a = f{name}(a);")).collect();
    (text + &format!("void run(void) {{ for (int a = 0;; a += ticks++) {{ {calls} }} }}\n"), used)
}

/// `order` is that of the arrays in memory.
fn declarations(structs: &Structs, order: &[usize]) -> String {
    let mut text = String::from("int ticks;\n");
    for &own in order {
        let members: String =
            structs[own].iter().map(|(name, ty)| format!("{ty} m{name};")).collect();
        let offset = |name| format!("__builtin_offsetof(struct S{own}, m{name}),");
        let offsets: String = (0..structs[own].len()).map(offset).collect();
        writeln!(text, "struct S{own} {{ {members} }} pool{own}[{ITEMS}]; const int offsets{own}[] = {{{offsets}}};").unwrap();
    }
    text
}

#[derive(Default)]
struct Score {
    all: u32,
    right: u32,
    wrong: u32,
}

impl Score {
    fn mark(&mut self, what: fmt::Arguments, found: Option<u32>, truth: u32) {
        self.all += 1;
        self.right += u32::from(found == Some(truth));
        if let Some(found) = found.filter(|&found| found != truth) {
            println!("{what} is {truth:#x}, not {found:#x}");
            self.wrong += 1;
        }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {} and {} wrong", self.right, self.all, self.wrong)
    }
}

/// Of starts, sizes, offsets, and addresses inside the arrays.
type Scores = [Score; 4];

fn mark_pair(rng: &mut Rng, build: impl Fn(&str) -> (Program, Symbols), scores: &mut Scores) {
    let member = |rng: &mut Rng, name| (name, TYPES[rng.usize(..TYPES.len())]);
    let first: Structs = (0..ARRAYS)
        .map(|_| (0..rng.usize(4..10)).map(|name| member(rng, name)).collect())
        .collect();
    let (code, used) = functions(rng, &first);
    let (mut later, mut order) = (first.clone(), Vec::from_iter(0..ARRAYS));
    for members in &mut later {
        for _ in 0..rng.usize(..3) {
            members.insert(rng.usize(..=members.len()), member(rng, members.len()));
        }
    }
    let old = build(&(declarations(&first, &order) + &code));
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let new = build(&(declarations(&later, &order) + &code));
    let carry = Carry::new(&old.0, &old.1, &new.0).unwrap();
    let [starts, sizes, offsets, insides] = scores;
    for own in 0..ARRAYS {
        let name = format!("pool{own}");
        let [before, after] = [&old, &new].map(|(_, symbols)| symbols.lookup(&name).unwrap());
        let [old_size, new_size] = [before, after].map(|symbol| symbol.size.unwrap() / ITEMS);
        starts.mark(format_args!("{name}"), carry.address(before.address).new, after.address);
        let carried = carry.offsets(&[&name]).unwrap().of_one_item(old_size);
        sizes.mark(format_args!("the size of S{own}"), carried.size(old_size), new_size);
        for &(_, member) in used.iter().filter(|(of, _)| *of == own) {
            let [from, to] = [&old, &new].map(|(program, symbols)| {
                let table = symbols.lookup(&format!("offsets{own}")).unwrap().address;
                program.read(table + 4 * member as u32, 4).unwrap()
            });
            offsets.mark(format_args!("S{own}.m{member}"), carried.member(from, 1), to);
            let inside = carry.address(before.address + 5 * old_size + from).new;
            insides.mark(
                format_args!("{name}[5].m{member}"),
                inside,
                after.address + 5 * new_size + to,
            );
        }
    }
}

pub fn tests() -> Vec<Trial> {
    let number = |name, default| std::env::var(name).map_or(default, |own| own.parse().unwrap());
    let (first, seeds) =
        (number("SAMEFRAME_CARRY_FIRST_SEED", 0), number("SAMEFRAME_CARRY_SEEDS", 1));
    let test_of = |(target, index): (&'static Target, u64)| {
        let name = format!("arrays_of_structs_grow_on_the_{}", target.name);
        test(name, [program(target.compiler)], move |[compiler]| {
            let mut scores = Scores::default();
            for seed in first..first + seeds {
                let rng = &mut Rng::with_seed(1000 * index + seed);
                mark_pair(rng, |text| build(&compiler, target, text), &mut scores);
            }
            let [starts, sizes, offsets, insides] = &scores;
            println!(
                "{}: starts {starts}; sizes {sizes}; offsets {offsets}; addresses inside {insides}",
                target.name
            );
            for score in [starts, sizes, offsets] {
                assert!(3 * score.right >= score.all);
            }
            assert!(scores.iter().all(|score| 100 * score.wrong <= score.right));
        })
    };
    TARGETS.iter().zip(0..).map(test_of).collect()
}
