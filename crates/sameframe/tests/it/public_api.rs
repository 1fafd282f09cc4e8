//! Every item of the `sameframe` crate's first release, with its signature and traits.
//!
//! Compiling is the test, and this file also compiles against that release. Add to it with each
//! release, and never change a line: a line that stops compiling is a user's program that does.

#![allow(dead_code, clippy::type_complexity)]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use sameframe::serde_json::Value as Json;
use sameframe::{
    Access, AccessKind, Button, Buttons, Call, Comparison, Console, Difference, Error, ErrorKind,
    Event, Explanation, Hello, HookId, Hooks, Input, Limit, Notice, NoticeKind, Oracle, Outcome,
    Pad, Pads, Picture, Port, PortCall, PortReply, Result, Run, Scalar, Scenario, Settings,
    Snapshot, Source, StackFrame, Status, Value, Writer,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

macro_rules! implement {
    ($($type:ty),+ => $($bounds:tt)+) => {{
        fn check<T: $($bounds)+>() {}
        $(check::<$type>();)+
    }};
}

macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty),+ $(,)? }) => {{
        $(let _: fn($type) -> $field_type = |value| value.$field;)+
    }};
}

fn auto_traits() {
    implement!(Access, AccessKind, Button, Buttons, Call, Comparison, Console, Difference, ErrorKind,
        Event, Explanation, Hello, HookId, Input, Limit, Notice, NoticeKind, Outcome, Pad, Picture,
        PortCall, PortReply, Scenario, Settings, Source, StackFrame, Status, Value, Writer
        => Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + 'static);
    implement!(Error, Snapshot => Send + Sync + Unpin + 'static);
    implement!(Oracle, Run => Send + Unpin + 'static);
    implement!(Hooks => Unpin);
}

fn other_traits() {
    implement!(AccessKind, Button, Buttons, Console, HookId, NoticeKind, Pad, Source => Copy + Eq + Hash);
    implement!(Access, ErrorKind, Input, Limit, Outcome, StackFrame, Status => Copy + Eq);
    implement!(Notice, Picture, Writer => Eq);
    implement!(Event, PortCall, PortReply, Value => PartialEq);
    implement!(NoticeKind => Ord);
    implement!(Snapshot => Clone);
    implement!(Buttons, Hello, Hooks, Pad, Picture, PortCall, PortReply, Settings, Status, Value => Default);
    implement!(Comparison, Error, Event, Explanation, Value => Display);
    implement!(Buttons, Event, Pad, Status, Value => Serialize);
    implement!(Buttons, Pad => DeserializeOwned);
    implement!(Error => std::error::Error);
    implement!(Buttons => FromIterator<Button>);
    implement!(u8, i8, u16, i16, u32, i32, u64, i64, f32 => Scalar);
    implement!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f32, f64, Option<u8> => Into<Value>);
    implement!(Value => Copy);
}

fn scenarios<P: AsRef<Path>>() {
    let _: fn(P) -> Result<Oracle> = sameframe::open;
    let _: fn(P) -> Result<Scenario> = Scenario::load;
    let _: fn(P, &Settings) -> Result<Scenario> = Scenario::load_with;
    let _: fn(P, &Settings) -> Result<Vec<Scenario>> = Scenario::load_all;
    let _: fn(&Scenario) -> String = Scenario::name;
    let _: fn(&Scenario) -> Result<Run> = Scenario::start;
    let _: fn(&Scenario, &mut dyn Port) -> Result<Comparison> = Scenario::compare;
    let _: fn(&Scenario, &str) -> Result<Comparison> = Scenario::compare_command;
    let _: fn(&Scenario, P) -> Result<Comparison> = Scenario::compare_trace;
    let _: fn(&Scenario, P, &mut dyn Port) -> Result<Comparison> = Scenario::compare_with_recording;
    fields!(Settings {
        ticks: Option<u64>, input: Option<PathBuf>, game: Option<PathBuf>, symbols: Vec<PathBuf>,
        state: Option<PathBuf>, bios: Option<PathBuf>, version: Option<String>,
        parameters: Vec<(String, Vec<i64>)>, plain: bool, no_cache: bool,
    });
}

fn runs() {
    let _: fn(&mut Run) -> Result<bool> = Run::tick;
    let _: fn(&mut Run, Option<&Pads>, &mut Hooks) -> Result<bool> = Run::tick_with;
    let _: fn(&Run) -> u64 = Run::ticks;
    let _: fn(&Run, &str) -> Result<Value> = Run::field;
    let _: fn(&Run) -> &[Event] = Run::events;
    let _: fn(&Run, &str) -> Result<u32> = Run::address;
    let _: fn(&Run, u32) -> Option<String> = Run::name_of;
    let _: fn(&mut Run, &str) -> Result<Explanation> = Run::why;
    let _: fn(&mut Run) -> &mut Oracle = Run::oracle;
    let _: fn(Run) -> Oracle = Run::into_oracle;
    let _: fn(&mut Run) -> Vec<String> = Run::take_warnings;
}

fn comparisons<P: AsRef<Path>>() {
    let _: fn(&Comparison) -> Status = Comparison::status;
    let _: fn(&Comparison) -> u64 = Comparison::ticks_compared;
    let _: fn(&Comparison) -> Option<Difference> = Comparison::first;
    let _: fn(&Comparison) = Comparison::assert_same;
    let _: fn(&Comparison) -> Json = Comparison::to_json;
    let _: fn(&Comparison, P) -> Result<()> = Comparison::write_report;
    let _ = [Status::Same, Status::Differs, Status::Skipped];
    fields!(Difference {
        tick: u64,
        field: String,
        original: Json,
        port: Json,
        explanation: Explanation
    });
    let _: fn(&Explanation) -> Option<Writer> = Explanation::writer;
    let _: fn(&Explanation) -> Json = Explanation::to_json;
    fields!(Writer { pc: u32, tick: u64, instruction: String, symbol: Option<String> });
}

/// No method has to be written.
struct EmptyPort;

impl Port for EmptyPort {}

fn ports<S: Into<String>, J: Into<Json>>() {
    let _: fn(&mut EmptyPort, &Hello) -> Result<()> = Port::start;
    let _: fn(&mut EmptyPort, &Input) -> Result<()> = Port::step;
    let _: fn(&EmptyPort, &str) -> Option<Value> = Port::field;
    let _: fn(&EmptyPort) -> Vec<Event> = Port::events;
    let _: fn(&mut EmptyPort, &PortCall) -> Result<PortReply> = Port::call;
    let _: fn(&mut dyn Port) -> Result<()> = sameframe::serve;
    fields!(Hello { fields: Vec<String>, parameters: Vec<(String, i64)>, version: Option<String> });
    let _: fn(u64, Pads) -> Input = Input::new;
    fields!(Input { tick: u64, pads: Pads });
    let _: fn(S, Vec<Json>) -> PortCall = PortCall::new;
    fields!(PortCall { function: String, args: Vec<Json>, stubs: Vec<(String, Vec<i64>)> });
    let _: fn(J) -> PortReply = PortReply::new;
    let _: fn(PortReply, Vec<Event>) -> PortReply = PortReply::with_events;
    fields!(PortReply { result: Json, events: Vec<Event> });
}

fn values<S: Into<String>, V: Into<Value>, I: IntoIterator<Item = V>>() {
    let _ = [Value::Absent, Value::Integer(0_i128), Value::Float(0_f32), Value::Double(0_f64)];
    let _: fn(Value) -> Option<f64> = Value::to_f64;
    let _: fn(S, I) -> Event = Event::new::<V>;
    fields!(Event { name: String, args: Vec<Value> });
}

fn oracles<P: AsRef<Path>, T: Scalar>() {
    let _: fn(&Oracle) -> Console = Oracle::console;
    let _: fn(&Oracle) -> Result<String> = Oracle::game_sha1;
    let _: fn(&Oracle) -> u64 = Oracle::cycles;
    let _: fn(&Oracle) -> u64 = Oracle::vsyncs;
    let _: fn(&Oracle) -> u32 = Oracle::pc;
    let _: fn(&mut Oracle, u32) -> Result<()> = Oracle::jump;
    let _: fn(&Oracle, &str) -> Result<u128> = Oracle::register;
    let _: fn(&mut Oracle, &str, u128) -> Result<()> = Oracle::set_register;
    let _: fn(&mut Oracle, &Pads) = Oracle::set_pads;
    let _: fn(&Oracle) -> Vec<StackFrame> = Oracle::call_stack;
    let _: fn(&mut Oracle) -> u64 = Oracle::state_hash;
    let _: fn(&Oracle) -> String = Oracle::tty;
    let _: fn(&mut Oracle) -> Vec<Notice> = Oracle::take_notices;
    let _: fn(&mut Oracle) -> Option<Picture> = Oracle::picture;
    let _: fn(&mut Oracle) -> Snapshot = Oracle::snapshot;
    let _: fn(&mut Oracle, &Snapshot) -> Result<()> = Oracle::restore;
    let _: fn(&mut Oracle, P) -> Result<()> = Oracle::save_state;
    let _: fn(&mut Oracle, P) -> Result<()> = Oracle::load_state;
    let _: fn(&Oracle, u32) -> Result<T> = Oracle::read::<T>;
    let _: fn(&mut Oracle, u32, T) -> Result<()> = Oracle::write::<T>;
    let _: fn(&Oracle, u32, &mut [u8]) -> Result<()> = Oracle::read_bytes;
    let _: fn(&mut Oracle, u32, &[u8]) -> Result<()> = Oracle::write_bytes;
    let _: fn(&mut Oracle, Limit) -> Result<Outcome> = Oracle::run;
    let _: fn(&mut Oracle, &mut Hooks, Limit) -> Result<Outcome> = Oracle::run_with;
    let _: fn(&mut Oracle, u32, Limit) -> Result<()> = Oracle::run_to;
    let _: fn(&mut Oracle) = Oracle::stop;
    let _ = [Limit::VSyncs(0_u64), Limit::Cycles(0_u64)];
    let _ = [Outcome::Limit, Outcome::Stopped, Outcome::Exited(0_i32), Outcome::Returned];
    fields!(StackFrame { site: u32, entry: u32, is_interrupt: bool });
}

fn calls<T, F: FnOnce(&mut Oracle) -> Result<T>>() {
    let _: fn(&mut Oracle, F) -> Result<T> = Oracle::isolated::<T>;
    let _: fn(&mut Oracle, u32, &[u32]) -> Result<u32> = Oracle::call;
    let _: fn(&mut Oracle, &Call, &mut Hooks, F) -> Result<T> = Oracle::call_with::<T>;
    let _: fn(&Oracle, usize) -> Result<u32> = Oracle::argument;
    let _: fn(&Oracle) -> u32 = Oracle::result;
    let _: fn(&mut Oracle, u32) -> Result<()> = Oracle::set_result;
    let _: fn(u32) -> Call = Call::new;
    let _: fn(Call, &[u32]) -> Call = Call::arguments;
    let _: fn(Call, &str, u128) -> Call = Call::register;
    let _: fn(Call, u64) -> Call = Call::budget;
}

fn hooks<'a, C, A>()
where
    C: FnMut(&mut Oracle) -> Result<()> + 'a,
    A: FnMut(&mut Oracle, &Access) -> Result<()> + 'a,
{
    let _: fn() -> Hooks<'a> = Hooks::new;
    let _: fn(&mut Hooks<'a>, u32, C) -> HookId = Hooks::before;
    let _: fn(&mut Hooks<'a>, u32, C) -> HookId = Hooks::on_return;
    let _: fn(&mut Hooks<'a>, u32, C) -> HookId = Hooks::replace;
    let _: fn(&mut Hooks<'a>, Range<u32>, A) -> HookId = Hooks::on_read;
    let _: fn(&mut Hooks<'a>, Range<u32>, A) -> HookId = Hooks::on_write;
    let _: fn(&mut Hooks<'a>, HookId, u32, &[u8]) = Hooks::require_code;
    let _: fn(&mut Hooks<'a>, HookId) = Hooks::remove;
    let _: fn(&Hooks<'a>, HookId) -> u64 = Hooks::hits;
    let _: fn(&Hooks<'a>) -> Vec<u32> = Hooks::never_fired;
}

fn errors<S: Into<String>, D: Display, E: Into<BoxedError>>() {
    let _: fn(Result<()>) -> std::result::Result<(), Error> = |result| result;
    let _: fn(ErrorKind, S) -> Error = Error::new;
    let _: fn(S) -> Error = Error::bad_input;
    let _: fn(E) -> Error = Error::other;
    let _: fn(&Error) -> ErrorKind = Error::kind;
    let _: fn(Error, D) -> Error = Error::context;
    let _: fn(Error, D) -> Error = Error::note;
    let _: fn(&Error) -> Option<u32> = Error::bad_address;
    let _: fn(Error) -> Result<BoxedError, Error> = Error::into_source;
    use ErrorKind::{BadInput, GuestFault, NothingChecked, Other, Port, Skipped};
    let _ = [BadInput, GuestFault, Port, NothingChecked, Skipped, Other];
}

/// Users can write these structs whole and match `AccessKind` whole, so nothing may be added to them.
fn machines(access: Access, notice: Notice, picture: Picture) {
    let Access { kind: AccessKind::Read | AccessKind::Write, address, width, old, new, pc, source } =
        access;
    let _: (u32, u8, u64, u64, u32, Source) = (address, width, old, new, pc, source);
    let _: fn(&Access, u32, u32) -> bool = Access::overlaps;
    let _ = [
        Source::Cpu,
        Source::Exception,
        Source::Coprocessor(""),
        Source::Dma(""),
        Source::Bios(""),
    ];
    let Notice { kind, pc, address, moment, count, message } = notice;
    let _: (NoticeKind, u32, u32, u64, u64, String) = (kind, pc, address, moment, count, message);
    use NoticeKind::{AddressError, IllegalInstruction, NotModelled, NullRead, Unmapped};
    let _ = [AddressError, Unmapped, NullRead, IllegalInstruction, NotModelled];
    let Picture { width, height, pixels } = picture;
    let _: (u32, u32, Vec<u32>) = (width, height, pixels);
    use Console::{MegaDrive, Other, PlayStation, PlayStation2};
    let _ = [MegaDrive, PlayStation, PlayStation2, Other { big_endian: true }];
    let _: fn(Console) -> &'static str = Console::name;
    let _: fn(Console) -> bool = Console::is_big_endian;
}

fn pads(pads: Pads) {
    let [Pad { buttons, sticks }, _] = pads;
    let _: (Buttons, [u8; 4]) = (buttons, sticks);
    let _: ([&'static str; 4], u8) = (Pad::STICK_NAMES, Pad::CENTRE);
    let _: fn(&[Button]) -> Pad = Pad::holding;
    let _: fn(Buttons, Button) -> bool = Buttons::contains;
    let _: fn(&mut Buttons, Button) = Buttons::insert;
    let _: fn(Buttons) -> bool = Buttons::is_empty;
    let _: Option<Button> = buttons.iter().next();
    let _: &'static [Button] = Button::ALL;
    let _: fn(Button) -> &'static str = Button::name;
    let _: fn(&str) -> Option<Button> = Button::from_name;
    use Button::*;
    let _ = [Up, Down, Left, Right, Start, A, B, C, X, Y, Z, Mode];
    let _ = [Cross, Circle, Square, Triangle, L1, R1, L2, R2, L3, R3, Select];
}
