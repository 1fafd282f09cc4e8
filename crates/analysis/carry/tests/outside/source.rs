//! A random C program, and a later version of it.
//!
//! It is made to mislead: it has getters and wrappers by the dozen, families of functions that differ
//! in one name, and new functions that are copies of old ones.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 200;
const GLOBALS: usize = 120;
/// The items of one source file, which stay together when files are rearranged.
const FILE: usize = 12;

/// How the later version is linked.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Kept,
    FilesShuffled,
    Shuffled,
}

#[derive(Clone)]
struct Statement {
    form: usize,
    numbers: [u32; 2],
    global: usize,
    callee: usize,
}

#[derive(Clone)]
struct Function {
    name: usize,
    statements: Vec<Statement>,
}

#[derive(Clone)]
pub struct Source {
    functions: Vec<Function>,
    /// Each global's name and the seed of its contents.
    globals: Vec<(usize, u64)>,
    /// Tables of pointers to functions.
    tables: Vec<Vec<usize>>,
}

fn statement(rng: &mut Rng) -> Statement {
    let mut number = || if rng.bool() { rng.u32(1..9) } else { rng.u32(1..5000) };
    Statement {
        numbers: [number(), number()],
        form: rng.usize(..12),
        global: rng.usize(..GLOBALS),
        callee: rng.usize(..FUNCTIONS),
    }
}

fn function(rng: &mut Rng, name: usize, others: &[Function]) -> Function {
    let mut statements: Vec<_> = match rng.usize(..10) {
        0 | 1 => vec![Statement { form: rng.usize(..3), numbers: [1, 1], ..statement(rng) }],
        2 if !others.is_empty() => others[rng.usize(..others.len())].statements.clone(),
        _ => (0..rng.usize(2..9)).map(|_| statement(rng)).collect(),
    };
    let fresh = statement(rng);
    (statements[0].global, statements[0].callee) = (fresh.global, fresh.callee);
    Function { name, statements }
}

impl Source {
    pub fn new(rng: &mut Rng) -> Self {
        let mut functions = Vec::new();
        for name in 0..FUNCTIONS {
            functions.push(function(rng, name, &functions));
        }
        let globals = (0..GLOBALS).map(|name| (name, rng.u64(..))).collect();
        let tables = (0..4).map(|_| (0..8).map(|_| rng.usize(..FUNCTIONS)).collect()).collect();
        Self { functions, globals, tables }
    }

    /// A fifth of the functions are edited, some come and go, and some data changes.
    pub fn later(&self, rng: &mut Rng, order: Order) -> Self {
        let mut later = self.clone();
        for index in rng.choose_multiple(0..FUNCTIONS, FUNCTIONS / 5) {
            let statements = &mut later.functions[index].statements;
            for _ in 0..rng.usize(1..3) {
                let (at, fresh) = (rng.usize(..statements.len()), statement(rng));
                match rng.usize(..6) {
                    0 => statements[at].numbers = fresh.numbers,
                    1 => {
                        (statements[at].global, statements[at].callee) =
                            (fresh.global, fresh.callee)
                    }
                    2 if statements.len() > 1 => drop(statements.remove(at)),
                    3 if statements.len() > 1 => statements[at] = fresh,
                    _ => statements.insert(at, fresh),
                }
            }
        }
        for extra in 0..FUNCTIONS / 25 {
            later.functions.remove(rng.usize(..later.functions.len()));
            let added = function(rng, FUNCTIONS + extra, &later.functions);
            later.tables[extra % 2].insert(rng.usize(..8), added.name);
            later.functions.insert(rng.usize(..later.functions.len()), added);
            later.globals[rng.usize(..GLOBALS)].1 = rng.u64(..);
            later.globals.insert(rng.usize(..GLOBALS), (GLOBALS + extra, rng.u64(..)));
        }
        rearrange(rng, &mut later.functions, order);
        rearrange(rng, &mut later.globals, order);
        later
    }

    /// Declarations, then data, then functions.
    pub fn text(&self) -> String {
        let exists = |name: usize| self.functions.iter().any(|function| function.name == name);
        let mut text = String::from(
            "int say(const char *s) { int n = 0; while (s[n]) n += s[0]; return n; }\n",
        );
        for function in &self.functions {
            writeln!(text, "int f{}(int, int);", function.name).unwrap();
        }
        for &(name, seed) in &self.globals {
            let mut rng = Rng::with_seed(seed);
            let values = (0..8).map(|_| rng.u16(..).to_string()).collect::<Vec<_>>().join(",");
            match name % 6 {
                0 | 1 => writeln!(text, "int g{name}[1];"),
                2 => writeln!(text, "int g{name}[1] = {{{}}};", rng.u8(1..)),
                3 => writeln!(text, "int g{name}[8];"),
                4 => writeln!(text, "short g{name}[8] = {{{values}}};"),
                _ => writeln!(text, "int g{name}[8] = {{{values}}};"),
            }
            .unwrap();
        }
        for (index, table) in self.tables.iter().enumerate() {
            let entries: String = table
                .iter()
                .filter(|&&name| exists(name))
                .map(|name| format!("f{name},"))
                .collect();
            writeln!(text, "int (*t{index}[])(int, int) = {{{entries}}};").unwrap();
        }
        for function in &self.functions {
            let statements: String =
                function.statements.iter().map(|it| it.text(exists(it.callee))).collect();
            writeln!(text, "int f{}(int a, int b) {{ {statements} return a; }}", function.name)
                .unwrap();
        }
        let roots: String = (0..FUNCTIONS)
            .step_by(7)
            .filter(|&name| exists(name))
            .map(|name| format!("f{name}(1, 2);"))
            .collect();
        text + &format!("void run(void) {{ for (;;) {{ {roots} }} }}\n")
    }
}

fn rearrange<T: Clone>(rng: &mut Rng, items: &mut Vec<T>, order: Order) {
    let size = match order {
        Order::Kept => return,
        Order::FilesShuffled => FILE,
        Order::Shuffled => 1,
    };
    let mut files: Vec<_> = items.chunks(size).collect();
    rng.shuffle(&mut files);
    *items = files.concat();
}

impl Statement {
    fn text(&self, callee_exists: bool) -> String {
        let Self { numbers: [m, n], global, callee, .. } = *self;
        let (g, length) = (format!("g{global}"), if global % 6 < 3 { 1 } else { 8 });
        let call = |arguments: &str| {
            if callee_exists { format!("f{callee}({arguments})") } else { "b".into() }
        };
        match self.form {
            0 => format!("a = {g}[0];"),
            1 => format!("{g}[0] = a;"),
            2 => format!("a = {};", call("a, b")),
            3 => format!("a = (a ^ {m}) + (b << {});", n % 7),
            4 => format!("if (a > {m}) a += {};", call(&format!("b, {n}"))),
            5 => format!("for (int i = 0; i < {length}; i++) a += {g}[i] ^ b;"),
            6 => format!("a += say(\"message {m}\");"),
            7 => format!("{g}[a & {}] += b + {m};", length - 1),
            8 => format!("while (b > {m}) {{ b >>= 1; a += {n}; }}"),
            9 => {
                let case = |k: u32| {
                    format!(
                        "case {k}: a = (a {} {}) + b; break;",
                        ["^", "&", "|"][k as usize % 3],
                        n + k * k
                    )
                };
                format!("switch (b) {{ {} }}", (0..5 + m % 3).map(case).collect::<String>())
            }
            10 => format!("a ^= t{}[b & 3](a, {m});", n % 4),
            _ => format!("if ({g}[0] & {m}) b = {}; else a -= {n};", call("a, a")),
        }
    }
}
