//! Generated programs whose structs gain members. The true offsets are the compiler's `offsetof`.
//!
//! A struct is named to `carry` by one pointer variable alone. An offset is in use if a function of the
//! old version names its member, whether or not that function is still in the new one.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use sameframe_carry::Carry;
use sameframe_codemap::Program;
use sameframe_formats::Symbols;
use sameframe_testkit::{Trial, program, test};

use crate::generated::{TARGETS, Target, build};

const STRUCTS: usize = 8;
const FUNCTIONS: usize = 160;
const TYPES: [&str; 6] = ["int", "int", "unsigned", "short", "unsigned short", "unsigned char"];

#[derive(Clone)]
struct Statement {
    form: usize,
    /// Of the function's own struct, and of the one that its `link` points at.
    members: [usize; 3],
    number: u32,
    callee: usize,
}

#[derive(Clone)]
struct Source {
    /// Each member's name and type. The members named 0 and 1 are the pointers `next` and `link`.
    structs: Vec<Vec<(usize, &'static str)>>,
    /// Each function's name, which decides the struct that it is passed, and its statements.
    functions: Vec<(usize, Vec<Statement>)>,
}

fn linked(own: usize) -> usize {
    (own + 1) % STRUCTS
}

impl Source {
    fn new(rng: &mut Rng) -> Self {
        let members = |rng: &mut Rng| {
            let mut members: Vec<_> =
                (0..rng.usize(10..28)).map(|name| (name, TYPES[rng.usize(..6)])).collect();
            rng.shuffle(&mut members);
            members
        };
        let mut source =
            Self { structs: (0..STRUCTS).map(|_| members(rng)).collect(), functions: Vec::new() };
        for name in 0..FUNCTIONS {
            // A fifth are getters and setters, which differ only in an offset.
            let statements = match rng.usize(..5) {
                0 => vec![Statement { form: rng.usize(..2), ..source.statement(rng, name) }],
                _ => (0..rng.usize(2..7)).map(|_| source.statement(rng, name)).collect(),
            };
            source.functions.push((name, statements));
        }
        source
    }

    fn statement(&self, rng: &mut Rng, function: usize) -> Statement {
        let own = function % STRUCTS;
        let members = [own, own, linked(own)].map(|of| rng.usize(2..self.structs[of].len()));
        Statement {
            form: rng.usize(..11),
            members,
            number: rng.u32(1..200),
            callee: rng.usize(..FUNCTIONS / STRUCTS),
        }
    }

    /// Each struct gains one to four members, a fifth of the functions are edited to use any of them, and
    /// the functions are linked in another order by files.
    fn later(&self, rng: &mut Rng) -> Self {
        let mut later = self.clone();
        for members in &mut later.structs {
            for _ in 0..rng.usize(1..5) {
                members.insert(rng.usize(..=members.len()), (members.len(), TYPES[rng.usize(..6)]));
            }
        }
        for index in rng.choose_multiple(0..FUNCTIONS, FUNCTIONS / 5) {
            let fresh = later.statement(rng, index);
            let statements = &mut later.functions[index].1;
            match (rng.usize(..statements.len()), rng.usize(..4)) {
                (at, 0) if statements.len() > 1 => drop(statements.remove(at)),
                (at, 1) if statements.len() > 1 => statements[at] = fresh,
                (at, _) => statements.insert(at, fresh),
            }
        }
        let mut files: Vec<_> = later.functions.chunks(12).collect();
        rng.shuffle(&mut files);
        Self { functions: files.concat(), ..later.clone() }
    }

    /// The program, and each struct and member that it uses.
    fn text(&self) -> (String, BTreeSet<(usize, usize)>) {
        let (mut text, mut used) = (String::new(), BTreeSet::new());
        for (own, members) in self.structs.iter().enumerate() {
            let member = |&(name, ty): &(usize, &str)| match name {
                0 => format!("struct S{own} *m0;"),
                1 => format!("struct S{} *m1;", linked(own)),
                _ => format!("{ty} m{name};"),
            };
            let offsets: String = (0..members.len())
                .map(|name| format!("__builtin_offsetof(struct S{own}, m{name}),"))
                .collect();
            let members: String = members.iter().map(member).collect();
            writeln!(text, "struct S{own} {{ {members} }} *first{own}; const int offsets{own}[] = {{{offsets}}};").unwrap();
        }
        (0..FUNCTIONS).for_each(|name| {
            writeln!(text, "int f{name}(struct S{} *, int);", name % STRUCTS).unwrap()
        });
        for (name, statements) in &self.functions {
            let own = name % STRUCTS;
            let body: String =
                statements.iter().map(|statement| statement.text(own, &mut used)).collect();
            writeln!(text, "int f{name}(struct S{own} *p, int a) {{ {body} return a; }}").unwrap();
        }
        // Functions are called from a few of their own, in groups of ten.
        for group in 0..FUNCTIONS / 10 {
            let call = |name: usize| format!("a = f{name}(first{}, a + {name});", name % STRUCTS);
            writeln!(
                text,
                "int g{group}(int a) {{ {} return a; }}",
                (10 * group..10 * group + 10).map(call).collect::<String>()
            )
            .unwrap();
        }
        let calls: String = (0..FUNCTIONS / 10).map(|group| format!("a = g{group}(a);")).collect();
        (text + &format!("void run(void) {{ for (int a = 0;;) {{ {calls} }} }}\n"), used)
    }
}

impl Statement {
    fn text(&self, own: usize, used: &mut BTreeSet<(usize, usize)>) -> String {
        let Self { members: [x, y, z], number: n, callee, form } = *self;
        let (x, y, z, next, link) = ((own, x), (own, y), (linked(own), z), (own, 0), (own, 1));
        let function = |of: usize| format!("f{}", callee * STRUCTS + of);
        let (text, members) = match form {
            0 => (format!("a += p->m{};", x.1), vec![x]),
            1 => (format!("p->m{} = a;", x.1), vec![x]),
            2 => (format!("p->m{} += p->m{} ^ {n};", x.1, y.1), vec![x, y]),
            3 => (format!("if (p->m{} > {n}) p->m{} += a;", x.1, y.1), vec![x, y]),
            4 => (format!("a ^= p->m1->m{};", z.1), vec![link, z]),
            5 => (
                format!("for (struct S{own} *q = p; q; q = q->m0) a += q->m{};", x.1),
                vec![next, x],
            ),
            6 => (format!("a += {}(p, a + {n});", function(own)), vec![]),
            7 => (
                format!("if (a & {n}) a = {}(p->m1, p->m{});", function(linked(own)), x.1),
                vec![link, x],
            ),
            8 => (format!("first{}->m{} += p->m{};", linked(own), z.1, x.1), vec![x, z]),
            9 => (format!("for (int i = 0; i < a; i++) p[i].m{} -= {n};", x.1), vec![x]),
            _ => (format!("a = (a ^ {n}) + (a << {});", n % 7), vec![]),
        };
        used.extend(members);
        text
    }
}

fn offset_of((program, symbols): &(Program, Symbols), (own, member): (usize, usize)) -> u32 {
    let table = symbols.lookup(&format!("offsets{own}")).unwrap().address;
    program.read(table + 4 * member as u32, 4).unwrap()
}

pub fn tests() -> Vec<Trial> {
    let seeds = std::env::var("SAMEFRAME_CARRY_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let first_seed =
        std::env::var("SAMEFRAME_CARRY_FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let test_of = |(target, index): (&'static Target, u64)| {
        test(
            format!("structs_gain_members_on_the_{}", target.name),
            [program(target.compiler)],
            move |[compiler]| {
                let (mut all, mut right, mut wrong) = (0, 0, 0);
                for seed in first_seed..first_seed + seeds {
                    let mut rng = Rng::with_seed(1000 * index + seed);
                    let first = Source::new(&mut rng);
                    let (text, used) = first.text();
                    let (old, new) = (
                        build(&compiler, target, &text),
                        build(&compiler, target, &first.later(&mut rng).text().0),
                    );
                    let carry = Carry::new(&old.0, &old.1, &new.0).unwrap();
                    let carried: Vec<_> = (0..STRUCTS)
                        .map(|own| carry.offsets(&[format!("[first{own}]")]).unwrap_or_default())
                        .collect();
                    for member in used {
                        let (before, after) = (offset_of(&old, member), offset_of(&new, member));
                        let own = carried[member.0].used.iter().find(|own| own.old == before);
                        let found = own.and_then(|own| own.new);
                        if found != Some(after) {
                            println!(
                                "{} seed {seed} {member:?}: {before:#x} is now {after:#x}, but {own:x?}",
                                target.name
                            );
                        }
                        all += 1;
                        right += u32::from(found == Some(after));
                        wrong += u32::from(found.is_some_and(|found| found != after));
                    }
                }
                println!("{}: {right} of {all} offsets carried, and {wrong} wrong", target.name);
                assert!(100 * right >= 95 * all && 100 * wrong < right + wrong);
            },
        )
    };
    TARGETS.iter().zip(0..).map(test_of).collect()
}
