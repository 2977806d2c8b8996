//! Reads a redirected window's pixmap, through shared memory where there is any.

use deskhand_core::platform::{Frame, Pixels};
use deskhand_protocol::{Error, Size};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt as _, ImageFormat, PixmapWrapper, Window};
use x11rb::protocol::{composite, shm};

use super::{Result, X11};

impl X11 {
    pub(super) fn read_pixels(&self, window: Window, (width, height): (u16, u16)) -> Result<Frame> {
        let pixmap = PixmapWrapper::for_pixmap(&self.conn, self.conn.generate_id()?);
        composite::name_window_pixmap(&self.conn, window, pixmap.pixmap())?;
        // The pixmap includes the window's border.
        let border = self.conn.get_geometry(window)?.reply()?.border_width as i16;
        let bytes = usize::from(width) * usize::from(height) * 4;
        let (depth, length, pixels): (_, _, Box<dyn Pixels>) = match self.share(bytes) {
            Some(shared) => {
                let (pixmap, format) = (pixmap.pixmap(), ImageFormat::Z_PIXMAP.into());
                let image = shm::get_image(
                    &self.conn,
                    pixmap,
                    border,
                    border,
                    width,
                    height,
                    !0,
                    format,
                    shared.id(),
                    0,
                )?
                .reply()?;
                (image.depth, image.size as usize, Box::new(shared))
            }
            None => {
                let image = self
                    .conn
                    .get_image(ImageFormat::Z_PIXMAP, pixmap.pixmap(), border, border, width, height, !0)?
                    .reply()?;
                (image.depth, image.data.len(), Box::new(image.data))
            }
        };
        if !matches!(depth, 24 | 32) || length != bytes {
            return Err(Error::failed(format!(
                "The window has {depth}-bit colour; only 24 and 32 are supported."
            ))
            .into());
        }
        Ok(Frame {
            size: Size { width: width.into(), height: height.into() },
            pixels,
            has_alpha: depth == 32,
        })
    }
}
