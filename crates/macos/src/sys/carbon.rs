//! Keyboard layouts and hot keys. They have no bindings, and must be called on the main thread.

use std::cell::Cell;
use std::ffi::{c_ulong, c_void};
use std::ptr::{null, null_mut};

use objc2::MainThreadMarker;
use objc2_core_foundation::{CFArray, CFData, CFRetained, CFString, CFType};

use super::incoming::report;
use super::value;
use crate::raw::{Incoming, Keycap, Layouts, Value};

#[repr(C)]
struct EventTypeSpec {
    class: u32,
    kind: u32,
}

#[repr(C)]
struct EventHotKeyId {
    signature: u32,
    id: u32,
}

type Opaque = *mut c_void;
type Handler = extern "C" fn(call: Opaque, event: Opaque, user_data: Opaque) -> i32;

const HOT_KEY_PRESSED: EventTypeSpec = EventTypeSpec { class: u32::from_be_bytes(*b"keyb"), kind: 5 };
const KEY_ACTION_DOWN: u16 = 0;

// `scripts/macos_stubs.py` lists these names too.
#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    static kTISPropertyUnicodeKeyLayoutData: &'static CFString;
    fn TISCopyCurrentKeyboardInputSource() -> *const CFType;
    fn TISCopyCurrentASCIICapableKeyboardInputSource() -> *const CFType;
    fn TISCopyCurrentKeyboardLayoutInputSource() -> *const CFType;
    fn TISCopyCurrentASCIICapableKeyboardLayoutInputSource() -> *const CFType;
    fn TISGetInputSourceProperty(source: &CFType, key: &CFString) -> *const CFData;
    fn TISSelectInputSource(source: &CFType) -> i32;
    fn LMGetKbdType() -> u8;
    fn UCKeyTranslate(
        layout: *const u8,
        code: u16,
        action: u16,
        modifier_state: u32,
        keyboard_type: u32,
        options: u32,
        dead_key_state: &mut u32,
        capacity: c_ulong,
        length: &mut c_ulong,
        units: *mut u16,
    ) -> i32;
    fn CopySymbolicHotKeys(keys: &mut *const CFArray) -> i32;
    fn GetApplicationEventTarget() -> Opaque;
    fn InstallEventHandler(
        target: Opaque,
        handler: Handler,
        type_count: c_ulong,
        types: &EventTypeSpec,
        user_data: Opaque,
        installed: *mut Opaque,
    ) -> i32;
    fn RegisterEventHotKey(
        code: u32,
        modifiers: u32,
        id: EventHotKeyId,
        target: Opaque,
        options: u32,
        registered: &mut Opaque,
    ) -> i32;
    fn UnregisterEventHotKey(registered: Opaque) -> i32;
}

thread_local! {
    static HANDLER_INSTALLED: Cell<bool> = const { Cell::new(false) };
    static HOT_KEY: Cell<Opaque> = const { Cell::new(null_mut()) };
    static SUSPENDED_METHOD: Cell<Option<CFRetained<CFType>>> = const { Cell::new(None) };
}

pub fn layouts(modifiers: &[u32], _: MainThreadMarker) -> Layouts {
    // SAFETY: On the main thread. Both follow the Copy rule.
    let sources = unsafe {
        [TISCopyCurrentKeyboardLayoutInputSource(), TISCopyCurrentASCIICapableKeyboardLayoutInputSource()]
            .map(|source| value::owned(source))
    };
    let [current, ascii] = sources.map(|source| {
        let data = source.as_deref().and_then(layout_data);
        let keys = modifiers.iter().flat_map(|&modifiers| (0..128).map(move |code| (code, modifiers)));
        keys.filter_map(|(code, modifiers)| translate(data?, code, modifiers)).collect()
    });
    Layouts { current, ascii }
}

/// An input method has none.
fn layout_data(source: &CFType) -> Option<&CFData> {
    // SAFETY: The property is null, or data that lives as long as the source.
    unsafe { TISGetInputSourceProperty(source, kTISPropertyUnicodeKeyLayoutData).as_ref() }
}

pub fn suspend_input_method(_: MainThreadMarker) -> bool {
    // SAFETY: On the main thread. Both follow the Copy rule.
    let sources = unsafe {
        [TISCopyCurrentKeyboardInputSource(), TISCopyCurrentASCIICapableKeyboardInputSource()]
            .map(|source| value::owned(source))
    };
    let [Some(current), Some(latin)] = sources else { return false };
    // SAFETY: On the main thread, with a valid source.
    let switched =
        layout_data(&current).is_none() && current != latin && unsafe { TISSelectInputSource(&latin) } == 0;
    if switched {
        SUSPENDED_METHOD.set(Some(current));
    }
    switched
}

pub fn resume_input_method(_: MainThreadMarker) {
    if let Some(method) = SUSPENDED_METHOD.take() {
        // SAFETY: On the main thread, with a valid source.
        unsafe { TISSelectInputSource(&method) };
    }
}

/// A dead key gives no text.
fn translate(layout: &CFData, code: u16, modifiers: u32) -> Option<Keycap> {
    let (mut dead_key_state, mut length, mut units) = (0, 0, [0; 4]);
    // SAFETY: The data is a `UCKeyboardLayout`, and the capacity is that of the buffer.
    let status = unsafe {
        UCKeyTranslate(
            layout.byte_ptr(),
            code,
            KEY_ACTION_DOWN,
            modifiers >> 8 & 0xff,
            LMGetKbdType().into(),
            0,
            &mut dead_key_state,
            units.len() as c_ulong,
            &mut length,
            units.as_mut_ptr(),
        )
    };
    let character = char::from_u32(units[0].into()).filter(|_| status == 0 && length == 1)?;
    Some(Keycap { code, modifiers, character })
}

pub fn system_hot_keys(_: MainThreadMarker) -> Value {
    let mut keys = null();
    // SAFETY: On the main thread. It follows the Copy rule, and leaves null when it fails.
    let keys = unsafe {
        CopySymbolicHotKeys(&mut keys);
        value::owned(keys)
    };
    keys.map_or(Value::Missing, |keys| value::read(&keys))
}

pub fn register_hot_key(code: u16, modifiers: u32, _: MainThreadMarker) -> i32 {
    // SAFETY: On the main thread. The handler has the declared signature and uses none of its arguments,
    // its reference is optional, and `HOT_KEY` holds null or a key that is still registered.
    unsafe {
        let target = GetApplicationEventTarget();
        if !HANDLER_INSTALLED.get() {
            match InstallEventHandler(target, pressed, 1, &HOT_KEY_PRESSED, null_mut(), null_mut()) {
                0 => HANDLER_INSTALLED.set(true),
                status => return status,
            }
        }
        let old = HOT_KEY.replace(null_mut());
        if !old.is_null() {
            UnregisterEventHotKey(old);
        }
        let id = EventHotKeyId { signature: u32::from_be_bytes(*b"dskh"), id: 1 };
        let mut new = null_mut();
        let status = RegisterEventHotKey(code.into(), modifiers, id, target, 0, &mut new);
        if status == 0 {
            HOT_KEY.set(new);
        }
        status
    }
}

/// The process has one hot key, so there is no need to ask which.
extern "C" fn pressed(_: Opaque, _: Opaque, _: Opaque) -> i32 {
    report(Incoming::HotKey);
    0
}
