//! A peer on a local socket that answers as a test tells it to. It plays both the bus and an app.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use zbus::message::PrimaryHeader;
use zbus::{DynamicType, Message, Variant};

pub enum Answer {
    Reply(Message),
    Silence,
    HangUp,
}

pub struct Call {
    pub message: Message,
    /// The name of the method, or of the property that it gets. Setting one is `Set`.
    pub name: String,
}

impl Call {
    pub fn reply(&self, body: &(impl Serialize + DynamicType)) -> Answer {
        Answer::Reply(Message::method_return(&self.message.header()).build(body).unwrap())
    }

    pub fn property<'a>(&self, value: impl Into<Variant<'a>>) -> Answer {
        self.reply(&value.into())
    }

    /// `name` is the last part of a standard error's name.
    pub fn error(&self, name: &str) -> Answer {
        let name = format!("org.freedesktop.DBus.Error.{name}");
        Answer::Reply(Message::error(&self.message.header(), name.as_str()).build(&"").unwrap())
    }

    pub fn is_for(&self, path: &str) -> bool {
        self.message.header().path().is_some_and(|own| own.as_str() == path)
    }
}

type Script = dyn Fn(&Call) -> Answer + Send + Sync;

pub struct FakePeer {
    pub address: String,
    calls: Arc<Mutex<Vec<String>>>,
    _folder: tempfile::TempDir,
}

impl FakePeer {
    pub fn start(script: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("socket");
        let listener = UnixListener::bind(&path).unwrap();
        let (calls, script) = (Arc::<Mutex<Vec<String>>>::default(), Arc::new(script));
        let log = calls.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, script) = (log.clone(), script.clone());
                std::thread::spawn(move || serve(stream, &*script, &log));
            }
        });
        Self { address: format!("unix:path={}", path.display()), calls, _folder: folder }
    }

    /// How many calls of this name it has received.
    pub fn received(&self, name: &str) -> usize {
        self.calls.lock().iter().filter(|each| *each == name).count()
    }
}

fn serve(mut stream: UnixStream, script: &Script, log: &Mutex<Vec<String>>) -> std::io::Result<()> {
    let mut input = BufReader::new(stream.try_clone()?);
    input.skip_until(b'\n')?;
    stream.write_all(b"OK 0123456789abcdef0123456789abcdef\r\n")?;
    input.skip_until(b'\n')?;
    loop {
        let mut bytes = vec![0; 16];
        input.read_exact(&mut bytes)?;
        bytes.resize(PrimaryHeader::parse_with_len(&bytes).unwrap().1, 0);
        input.read_exact(&mut bytes[16..])?;
        let message = Message::from_parts(bytes, &mut Vec::new()).unwrap();
        let mut name = message.header().member().unwrap().to_string();
        if name == "Get" {
            name = message.body().deserialize::<(String, String)>().unwrap().1;
        }
        log.lock().push(name.clone());
        let call = Call { message, name };
        match if call.name == "Hello" { call.reply(&":1.9") } else { script(&call) } {
            Answer::Reply(reply) => stream.write_all(reply.data())?,
            Answer::Silence => {}
            Answer::HangUp => return Ok(()),
        }
    }
}
