//! Why one call has no answer.

/// A fault concerns one call. When a whole connection fails, the work ends with an `Error` instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the object does not offer that")]
    Unsupported,
    #[error("the object or its app is gone")]
    Gone,
    /// The app was given the call, and left the bus or ran out of time before it replied.
    #[error("the app did not reply")]
    NoReply,
    #[error("the app's handler failed")]
    Failed,
    /// The reply names no object or no place, or has another type than the protocol gives it.
    #[error("the reply holds nothing")]
    Empty,
}

impl Fault {
    pub fn from_error_name(name: &str) -> Self {
        match name.strip_prefix("org.freedesktop.DBus.Error.") {
            Some(
                "UnknownMethod" | "UnknownInterface" | "UnknownProperty" | "PropertyReadOnly"
                | "NotSupported" | "InvalidArgs" | "AccessDenied",
            ) => Self::Unsupported,
            Some("UnknownObject" | "ServiceUnknown" | "NameHasNoOwner") => Self::Gone,
            Some("NoReply" | "Timeout" | "TimedOut" | "Disconnected") => Self::NoReply,
            _ => Self::Failed,
        }
    }

    /// Whether it proves that the call changed nothing.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Unsupported | Self::Gone)
    }
}
