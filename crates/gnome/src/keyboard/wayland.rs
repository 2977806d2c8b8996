//! Reads the keymap that the compositor gives its apps.

use std::error::Error as Failure;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};

use deskhand_core::Budget;
use deskhand_protocol::{Error, Result};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_keyboard::{self, WlKeyboard};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, QueueHandle, delegate_noop};

use crate::bridge;

/// The file that holds the keymap, and its length.
#[derive(Default)]
struct Received(Option<(File, u32)>);

/// The keymap as text. The library waits for a frozen compositor, so it runs on a thread that can be left behind.
pub fn read_keymap(socket: &Path, budget: &Budget) -> Result<Vec<u8>> {
    let (socket, (sender, receiver)) = (socket.to_owned(), mpsc::channel());
    bridge::spawn("gnome-keymap", move || {
        if sender.send(ask(&socket).map_err(|cause| cause.to_string())).is_err() {
            tracing::debug!("the keymap came too late");
        }
    })?;
    let text = loop {
        match receiver.recv_timeout(budget.slice()?) {
            Ok(text) => break text,
            Err(RecvTimeoutError::Timeout) => {}
            Err(cause) => break Err(cause.to_string()),
        }
    };
    text.map_err(|cause| Error::failed(format!("The keyboard layout cannot be read: {cause}.")))
}

fn ask(socket: &Path) -> Result<Vec<u8>, Box<dyn Failure>> {
    let connection = Connection::from_socket(UnixStream::connect(socket)?)?;
    let (globals, mut queue) = registry_queue_init::<Received>(&connection)?;
    let seat: WlSeat = globals.bind(&queue.handle(), 1..=7, ())?;
    seat.get_keyboard(&queue.handle(), ());
    let mut received = Received::default();
    queue.roundtrip(&mut received)?;
    let (file, length) = received.0.ok_or("there is no keyboard")?;
    let mut text = vec![0; length as usize];
    file.read_exact_at(&mut text, 0)?;
    text.pop_if(|last| *last == 0);
    Ok(text)
}

impl Dispatch<WlKeyboard, ()> for Received {
    fn event(
        this: &mut Self,
        _: &WlKeyboard,
        event: wl_keyboard::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wl_keyboard::Event::Keymap { fd, size, .. } = event {
            this.0 = Some((fd.into(), size));
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Received {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Received: ignore WlSeat);
