//! What other clients have done, worked out from the requests and replies that the server records.

use std::collections::HashSet;

use x11rb::CURRENT_TIME;
use x11rb::protocol::record::EnableContextReply;
use x11rb::protocol::xinput::{XI_GRAB_DEVICE_REQUEST, XI_UNGRAB_DEVICE_REQUEST};
use x11rb::protocol::xproto::{self, Timestamp, Window};

/// The categories of recorded data.
const FROM_SERVER: u8 = 0;
const FROM_CLIENT: u8 = 1;
const CLIENT_DIED: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Keyboard,
    Pointer,
}

/// A grab that the server granted, and that its client has not given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Granted {
    /// The base of the client's resource ids.
    pub client: u32,
    /// The server ends the grab when this window stops being viewable, and records nothing of that.
    pub window: Window,
    time: Timestamp,
}

#[derive(Default)]
pub struct Ledger {
    xinput_opcode: u8,
    root: Window,
    /// The connected clients that have listed all windows.
    pub window_listers: HashSet<u32>,
    granted: [Option<Granted>; 2],
    /// The request that the next recorded reply answers, and the offset of the status in that reply.
    requested: Option<(Device, Granted, usize)>,
    /// How many of our own marks have been recorded.
    pub marks: u64,
}

/// Recorded bytes, in the byte order of the client that sent them.
#[derive(Clone, Copy)]
struct Bytes<'a> {
    data: &'a [u8],
    is_swapped: bool,
}

impl Bytes<'_> {
    fn short(self, offset: usize) -> Option<u16> {
        let number = u16::from_ne_bytes(*self.data.get(offset..)?.first_chunk()?);
        Some(if self.is_swapped { number.swap_bytes() } else { number })
    }

    fn long(self, offset: usize) -> Option<u32> {
        let number = u32::from_ne_bytes(*self.data.get(offset..)?.first_chunk()?);
        Some(if self.is_swapped { number.swap_bytes() } else { number })
    }

    /// The core pointer and keyboard have fixed XInput ids. A grab of any other device does not affect them.
    fn device(self, offset: usize) -> Option<Device> {
        match self.short(offset)? {
            2 => Some(Device::Pointer),
            3 => Some(Device::Keyboard),
            _ => None,
        }
    }
}

impl Ledger {
    pub fn new(xinput_opcode: u8, root: Window) -> Self {
        Self { xinput_opcode, root, ..Self::default() }
    }

    pub fn granted(&self, device: Device) -> Option<Granted> {
        self.granted[device as usize]
    }

    pub fn record(&mut self, piece: &EnableContextReply) {
        let client = piece.xid_base;
        match piece.category {
            FROM_CLIENT => {
                let mut rest = Bytes { data: &piece.data, is_swapped: piece.client_swapped };
                while let Some(words @ 1..) = rest.short(2) {
                    let Some((data, after)) = rest.data.split_at_checked(usize::from(words) * 4) else {
                        break;
                    };
                    self.record_request(client, Bytes { data, ..rest });
                    rest.data = after;
                }
            }
            FROM_SERVER => {
                if let Some((device, mut grab, status)) = self.requested.take()
                    && grab.client == client
                    && piece.data.get(status) == Some(&xproto::GrabStatus::SUCCESS.into())
                {
                    if grab.time == CURRENT_TIME {
                        grab.time = piece.server_time;
                    }
                    self.granted[device as usize] = Some(grab);
                }
            }
            CLIENT_DIED => {
                self.window_listers.remove(&client);
                for granted in &mut self.granted {
                    granted.take_if(|grab| grab.client == client);
                }
            }
            _ => {}
        }
    }

    /// The offsets are those of the core protocol and of XInput 2. `None` is a request that does not count.
    fn record_request(&mut self, client: u32, request: Bytes) -> Option<()> {
        self.requested = None;
        let grab_at = |time| Some(Granted { client, window: request.long(4)?, time: request.long(time)? });
        match *request.data {
            [xproto::NO_OPERATION_REQUEST, ..] => self.marks += 1,
            [xproto::QUERY_TREE_REQUEST, ..] if request.long(4)? == self.root => {
                self.window_listers.insert(client);
            }
            [xproto::GRAB_POINTER_REQUEST, ..] => self.requested = Some((Device::Pointer, grab_at(20)?, 1)),
            [xproto::GRAB_KEYBOARD_REQUEST, ..] => self.requested = Some((Device::Keyboard, grab_at(8)?, 1)),
            [xproto::UNGRAB_POINTER_REQUEST, ..] => self.ungrab(client, Device::Pointer, request.long(4)?),
            [xproto::UNGRAB_KEYBOARD_REQUEST, ..] => self.ungrab(client, Device::Keyboard, request.long(4)?),
            [major, XI_GRAB_DEVICE_REQUEST, ..] if major == self.xinput_opcode => {
                self.requested = Some((request.device(16)?, grab_at(8)?, 8));
            }
            [major, XI_UNGRAB_DEVICE_REQUEST, ..] if major == self.xinput_opcode => {
                self.ungrab(client, request.device(8)?, request.long(4)?);
            }
            _ => return None,
        }
        Some(())
    }

    /// The server ignores an ungrab that is dated before the grab.
    fn ungrab(&mut self, client: u32, device: Device, time: Timestamp) {
        self.granted[device as usize].take_if(|grab| {
            grab.client == client && (time == CURRENT_TIME || time.wrapping_sub(grab.time) < u32::MAX / 2)
        });
    }
}

#[cfg(test)]
mod tests {
    use x11rb::protocol::xinput::XIGrabDeviceRequest;
    use x11rb::protocol::xproto::{GrabKeyboardRequest, UngrabKeyboardRequest};
    use x11rb::x11_utils::Request;

    use super::*;

    const XINPUT: u8 = 131;

    fn record(ledger: &mut Ledger, category: u8, xid_base: u32, data: Vec<u8>) {
        ledger.record(&EnableContextReply {
            category,
            xid_base,
            data,
            server_time: 500,
            ..Default::default()
        });
    }

    fn send(ledger: &mut Ledger, client: u32, request: impl Request) {
        record(ledger, FROM_CLIENT, client, request.serialize(XINPUT).0);
    }

    fn grab_keyboard(ledger: &mut Ledger, client: u32, status: u8) {
        send(ledger, client, GrabKeyboardRequest { grab_window: 77, ..Default::default() });
        record(ledger, FROM_SERVER, client, vec![1, status]);
    }

    fn holder(ledger: &Ledger, device: Device) -> Option<(u32, Window)> {
        ledger.granted(device).map(|grab| (grab.client, grab.window))
    }

    #[test]
    fn a_grab_is_held_from_its_success_until_its_own_client_lets_go() {
        let mut ledger = Ledger::new(XINPUT, 5);
        grab_keyboard(&mut ledger, 1, 0);
        grab_keyboard(&mut ledger, 2, 1);
        send(&mut ledger, 2, UngrabKeyboardRequest { time: CURRENT_TIME });
        send(&mut ledger, 1, UngrabKeyboardRequest { time: 499 });
        assert_eq!(holder(&ledger, Device::Keyboard), Some((1, 77)));
        send(&mut ledger, 1, UngrabKeyboardRequest { time: 500 });
        assert_eq!(holder(&ledger, Device::Keyboard), None);
    }

    #[test]
    fn an_xinput_grab_counts_for_its_device_and_ends_with_its_client() {
        let mut ledger = Ledger::new(XINPUT, 5);
        send(&mut ledger, 1, XIGrabDeviceRequest { window: 9, deviceid: 2, ..Default::default() });
        record(&mut ledger, FROM_SERVER, 1, vec![1, 51, 7, 7, 0, 0, 0, 0, 0]);
        assert_eq!(
            [holder(&ledger, Device::Pointer), holder(&ledger, Device::Keyboard)],
            [Some((1, 9)), None]
        );
        record(&mut ledger, CLIENT_DIED, 1, Vec::new());
        assert_eq!(holder(&ledger, Device::Pointer), None);
    }
}
