//! Reads a redirected window's pixmap, through shared memory where there is any.

use deskhand_core::Budget;
use deskhand_core::platform::{Frame, Pixels};
use deskhand_protocol::{Error, Size};
use x11rb::connection::Connection as _;
use x11rb::protocol::xproto::{ConnectionExt as _, ImageFormat, PixmapWrapper, Rectangle, Window};
use x11rb::protocol::{composite, shm};

use super::shared::Segments;
use crate::connection::Connection;
use crate::fault::Result;

const ALL_PLANES: u32 = !0;

pub fn read(
    connection: &Connection,
    segments: &Segments,
    window: Window,
    (width, height): (u16, u16),
    budget: &Budget,
) -> Result<Frame> {
    let x = &connection.x;
    let owned_pixmap = PixmapWrapper::for_pixmap(x, x.generate_id()?);
    let (pixmap, format) = (owned_pixmap.pixmap(), ImageFormat::Z_PIXMAP);
    composite::name_window_pixmap(x, window, pixmap)?;
    // The pixmap includes the window's border.
    let border = connection.reply(x.get_geometry(window)?, budget)?.border_width as i16;
    let bytes = usize::from(width) * usize::from(height) * 4;
    let (depth, length, pixels): (_, _, Box<dyn Pixels>) = match segments.share(bytes, budget) {
        Some(shared) => {
            let asked = shm::get_image(
                x,
                pixmap,
                border,
                border,
                width,
                height,
                ALL_PLANES,
                format.into(),
                shared.id(),
                0,
            )?;
            let image = connection.reply(asked, budget)?;
            (image.depth, image.size as usize, Box::new(shared))
        }
        None => {
            let asked = x.get_image(format, pixmap, border, border, width, height, ALL_PLANES)?;
            let image = connection.reply(asked, budget)?;
            (image.depth, image.data.len(), Box::new(image.data))
        }
    };
    if !matches!(depth, 24 | 32) || length != bytes {
        return Err(Error::failed(format!(
            "The window has {depth}-bit colour; only 24 and 32 are supported."
        ))
        .into());
    }
    Ok(Frame { size: Size { width: width.into(), height: height.into() }, pixels, has_alpha: depth == 32 })
}

pub fn black_out(frame: &mut Frame, holes: &[Rectangle]) {
    let width = frame.size.width as usize;
    for hole in holes {
        let (left, top) = (hole.x.max(0) as usize, hole.y.max(0) as usize);
        for row in frame.pixels.chunks_exact_mut(width * 4).skip(top).take(hole.height.into()) {
            row[left.min(width) * 4..(left + usize::from(hole.width)).min(width) * 4].fill(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_is_blacked_out_as_far_as_it_lies_in_the_frame() {
        let size = Size { width: 3, height: 2 };
        let mut frame = Frame { size, pixels: Box::new(vec![9; 24]), has_alpha: false };
        black_out(&mut frame, &[Rectangle { x: 1, y: 1, width: 50, height: 50 }]);
        assert_eq!(frame.pixels.iter().step_by(4).copied().collect::<Vec<_>>(), [9, 9, 9, 9, 0, 0]);
    }
}
