//! The port's end of the pipe protocol.

use std::collections::VecDeque;
use std::io::{BufRead, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::Event;
use serde::ser::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use crate::bulk::{Change, Shadow};
use crate::protocol::{self, MAX_LINE_BYTES};
use crate::{Ability, Data, Lend, Lender, Port, PortCall, PortReply};

/// Answers the pipe protocol on standard input and output until the input ends. Call it from
/// `main`, and the program can be given to `--port`.
///
/// Public, through `sameframe`.
pub fn serve(port: &mut dyn Port) -> Result<()> {
    let pipe = Arc::new(Mutex::new(Pipe::default()));
    let lender = Lender::of(pipe.clone());
    let mut server = Server { port, fields: Vec::new(), shadows: None, lender };
    let next = || pipe.lock().unwrap_or_else(PoisonError::into_inner).next_request();
    while let Some(line) = next()? {
        let reply = server
            .answer(&line)
            .unwrap_or_else(|error| json!({"error": error.to_string()}).to_string().into_bytes());
        if write_line(reply).is_err() {
            // The other end has all that it wants.
            break;
        }
    }
    Ok(())
}

/// Standard input, on which steps that were sent ahead come before the answer to a borrowed call.
#[derive(Default)]
struct Pipe {
    waiting: VecDeque<Vec<u8>>,
}

impl Pipe {
    fn next_request(&mut self) -> Result<Option<Vec<u8>>> {
        self.waiting.pop_front().map_or_else(read_line, |line| Ok(Some(line)))
    }
}

impl Lend for Pipe {
    fn lend(&mut self, call: &PortCall) -> Result<PortReply> {
        let failure = |cause: String| Error::new(ErrorKind::Port, cause);
        let request = json!({"borrow": call.added_to(json!({}))});
        write_line(request.to_string().into_bytes()).map_err(Error::other)?;
        while let Some(line) = read_line()? {
            match protocol::parse(&line).ok().filter(|answer| answer["op"] == "borrowed") {
                Some(answer) if answer["error"].is_string() => {
                    return Err(failure(answer["error"].as_str().unwrap_or_default().into()));
                }
                Some(answer) => return PortReply::from_json(&answer).map_err(failure),
                None => self.waiting.push_back(line),
            }
        }
        Err(failure(format!("the input ended before `{}` was lent", call.function)))
    }
}

/// The next line that is not blank.
fn read_line() -> Result<Option<Vec<u8>>> {
    loop {
        let mut line = Vec::new();
        let length = std::io::stdin().lock().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        match length.map_err(Error::other)? as u64 {
            0 => return Ok(None),
            MAX_LINE_BYTES => {
                let limit = MAX_LINE_BYTES >> 20;
                return Err(Error::bad_input(format!("a request is longer than {limit} MiB")));
            }
            _ if line.trim_ascii().is_empty() => {}
            _ => return Ok(Some(line)),
        }
    }
}

fn write_line(mut line: Vec<u8>) -> std::io::Result<()> {
    line.push(b'\n');
    let mut output = std::io::stdout().lock();
    output.write_all(&line).and_then(|()| output.flush())
}

struct Server<'a> {
    port: &'a mut dyn Port,
    fields: Vec<String>,
    /// One for each field, in bulk mode.
    shadows: Option<Vec<Shadow>>,
    lender: Lender,
}

impl Server<'_> {
    fn answer(&mut self, line: &[u8]) -> Result<Vec<u8>> {
        let request =
            protocol::parse(line).map_err(|e| Error::bad_input(format!("not JSON: {e}")))?;
        let done = |()| json!({});
        let answer = match request["op"].as_str() {
            Some("step") => return self.step(&request),
            Some("hello") => self.hello(&request),
            Some("call") => self.call(&request),
            Some("bulk") => {
                self.shadows = Some(vec![Shadow::default(); self.fields.len()]);
                Ok(done(()))
            }
            Some("set") => {
                each_field(&request["fields"], |name, data| self.port.set(name, data)).map(done)
            }
            Some("save") => self.port.save(slot(&request)?).map(done),
            Some("restore") => self.port.restore(slot(&request)?).map(done),
            Some("locate") => self.locate(&request),
            _ => Err(Error::bad_input(format!("unknown op {}", request["op"]))),
        };
        Ok(answer?.to_string().into_bytes())
    }

    fn hello(&mut self, request: &Json) -> Result<Json> {
        let hello = protocol::read_hello(request, self.lender.clone());
        self.port.start(&hello)?;
        self.fields = hello.fields;
        self.shadows = None;
        let own = Ability::ALL.into_iter().filter(|&ability| self.port.can(ability));
        let can: Vec<_> = own.map(Ability::name).chain(["ahead", "bulk", "locate"]).collect();
        Ok(json!({"protocol": protocol::VERSION, "can": can}))
    }

    fn call(&mut self, request: &Json) -> Result<Json> {
        let reply = self.port.call(&PortCall::from_json(request).map_err(Error::bad_input)?)?;
        let mut answer = json!({"result": reply.result});
        if !reply.events.is_empty() {
            answer["events"] = serde_json::to_value(reply.events).map_err(Error::other)?;
        }
        Ok(answer)
    }

    fn locate(&self, request: &Json) -> Result<Json> {
        let [name, path] = ["field", "path"].map(|key| request[key].as_str().unwrap_or_default());
        let unknown =
            || Error::bad_input(format!("its `Port::locate` does not give `{name}{path}`"));
        self.port.locate(name).and_then(|location| location.answer(path)).ok_or_else(unknown)
    }

    fn step(&mut self, request: &Json) -> Result<Vec<u8>> {
        each_field(&request["given"], |name, data| self.port.give(name, data))?;
        self.port.step(&protocol::read_step(request))?;
        let mut answer = StepAnswer { events: self.port.events(), ..StepAnswer::default() };
        let mut raw = Vec::new();
        for (index, name) in self.fields.iter().enumerate() {
            match (self.port.data(name), self.shadows.as_mut().map(|all| &mut all[index])) {
                (Some(Data::Bytes(bytes)), Some(shadow)) => {
                    answer.bulk.push((name, shadow.block(&bytes, &mut raw)));
                }
                (Some(Data::Picture(picture)), Some(shadow)) => {
                    answer.bulk.push((name, shadow.picture(&picture, &mut raw)));
                }
                (data, _) => answer.fields.extend(data.map(|data| (name.as_str(), data))),
            }
        }
        let mut reply = Vec::with_capacity(raw.len() + 1024);
        if !raw.is_empty() {
            reply.extend(format!("#{}\n", raw.len()).bytes());
            reply.extend(raw);
        }
        serde_json::to_writer(&mut reply, &answer).map_err(Error::other)?;
        Ok(reply)
    }
}

#[derive(Default, serde::Serialize)]
struct StepAnswer<'a> {
    #[serde(serialize_with = "as_object")]
    fields: Vec<(&'a str, Data<'a>)>,
    #[serde(serialize_with = "as_object", skip_serializing_if = "Vec::is_empty")]
    bulk: Vec<(&'a str, Change)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    events: Vec<Event>,
}

fn as_object<S: Serializer>(entries: &[(&str, impl Serialize)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(entries.iter().map(|(name, value)| (name, value)))
}

fn each_field(fields: &Json, mut take: impl FnMut(&str, Data) -> Result<()>) -> Result<()> {
    protocol::entries(fields).try_for_each(|(name, json)| {
        let data = Data::from_json(json.clone());
        take(name, data.map_err(|cause| Error::bad_input(format!("`{name}`: {cause}")))?)
    })
}

fn slot(request: &Json) -> Result<u32> {
    let slot = request["slot"].as_u64().and_then(|slot| slot.try_into().ok());
    slot.ok_or_else(|| Error::bad_input("\"slot\" must be a whole number below 2^32"))
}
