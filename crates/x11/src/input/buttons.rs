//! Which button to press so that the app gets the one that was asked for.
//!
//! A left-handed person swaps buttons, and one who likes natural scrolling swaps the wheel's directions.
//! The server passes our presses through the XTEST device's map and then through the core pointer's.

use deskhand_core::Budget;
use deskhand_protocol::{Button, Error};
use x11rb::protocol::xinput;
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::connection::Connection;
use crate::fault::Result;

pub struct ButtonMap {
    device: Vec<u8>,
    core: Vec<u8>,
}

/// The number by which apps know a button.
pub fn number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

/// The buttons that stand for one notch of the wheel in these directions.
pub fn wheel(right: i32, down: i32) -> impl Iterator<Item = u8> {
    let turns = [(down < 0, 4), (down > 0, 5), (right < 0, 6), (right > 0, 7)];
    turns.into_iter().filter_map(|(is_turned, number)| is_turned.then_some(number))
}

impl ButtonMap {
    /// Sends the questions, and returns what collects the answers.
    pub fn ask(connection: &Connection, device: u16) -> Result<impl FnOnce(&Budget) -> Result<Self>> {
        let device = xinput::get_device_button_mapping(&connection.x, device as u8)?;
        let core = connection.x.get_pointer_mapping()?;
        Ok(move |budget: &Budget| {
            Ok(Self {
                device: connection.reply(device, budget)?.map,
                core: connection.reply(core, budget)?.map,
            })
        })
    }

    /// The button of the device that apps get as `wanted`.
    pub fn source_of(&self, wanted: u8) -> Result<u8> {
        let through = |map: &[u8], button: u8| map.get(usize::from(button.checked_sub(1)?)).copied();
        let arrives_as = |button| through(&self.core, through(&self.device, button)?);
        let source = (1..=u8::MAX).find(|button| arrives_as(*button) == Some(wanted));
        let switched_off =
            || Error::failed(format!("Mouse button {wanted} is switched off on this desktop."));
        Ok(source.ok_or_else(switched_off)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_maps_are_undone_and_a_button_that_nothing_gives_is_an_error() {
        let map = ButtonMap { device: vec![2, 1, 3, 4, 0], core: vec![3, 2, 1, 5, 4] };
        assert_eq!(
            [1, 2, 3, 4, 5].map(|wanted| map.source_of(wanted).ok()),
            [Some(3), Some(1), Some(2), None, Some(4)]
        );
    }
}
