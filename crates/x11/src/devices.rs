//! The virtual devices through which all XTEST input comes: Deskhand's, and that of a remote person.

use deskhand_protocol::Error;
use x11rb::protocol::xinput::{self, Device, DeviceType};
use x11rb::protocol::xkb;

use crate::connection::Connection;
use crate::fault::Result;

#[derive(Clone, Copy)]
pub struct XtestDevices {
    pub keyboard: u16,
    pub pointer: u16,
}

impl XtestDevices {
    /// It also announces the versions of the input extensions. It waits for a frozen server.
    pub fn find(connection: &Connection) -> Result<Self> {
        xinput::xi_query_version(&connection.x, 2, 2)?;
        xkb::use_extension(&connection.x, 1, 0)?;
        let devices = xinput::xi_query_device(&connection.x, Device::ALL)?.reply()?.infos;
        let find = |kind| {
            let is_xtest = |name: &[u8]| name.windows(5).any(|part| part == b"XTEST");
            let device = devices.iter().find(|device| device.type_ == kind && is_xtest(&device.name));
            device
                .map(|device| device.deviceid)
                .ok_or_else(|| Error::failed("The X server has no XTEST device."))
        };
        Ok(Self { keyboard: find(DeviceType::SLAVE_KEYBOARD)?, pointer: find(DeviceType::SLAVE_POINTER)? })
    }
}
