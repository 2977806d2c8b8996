//! Where the hot key and the tap, whose callbacks carry no state, report to.

use parking_lot::Mutex;

use crate::raw::{Incoming, IncomingHandler};

static HANDLER: Mutex<Option<IncomingHandler>> = Mutex::new(None);

pub fn set_handler(handler: IncomingHandler) {
    *HANDLER.lock() = Some(handler);
}

pub fn report(incoming: Incoming) {
    let handler = HANDLER.lock().clone();
    if let Some(handler) = handler {
        handler(incoming);
    }
}
