//! The client's deadlines and delays.

use std::time::Duration;

// Deadlines.

/// How long either side of a connection waits for a sign of life from the other.
pub const SILENCE_DEADLINE: Duration = Duration::from_secs(10);

/// A diagnosis, or an overview with the installed apps, may take several of the service's own deadlines.
pub(crate) const SURVEY_DEADLINE: Duration = Duration::from_secs(60);

// Tuned delays.

/// How often a waiting call looks at its `Cancel`. It adds to the time that a cancelled action goes on.
pub(crate) const CANCEL_POLL: Duration = Duration::from_millis(5);

/// How long a waiting call lets the service be silent before it asks for a sign of life.
pub(crate) const PING_INTERVAL: Duration = Duration::from_secs(1);

/// The pause before another try at a service that is starting or ending. Either takes some tens of milliseconds.
pub(crate) const CONNECT_RETRY: Duration = Duration::from_millis(2);

/// How often the feed lists the folder of sockets, to find a desktop that is new.
pub(crate) const SEARCH_INTERVAL: Duration = Duration::from_millis(500);

/// The feed starts a service at most this often, so that one that ends at once does not keep a core busy.
pub(crate) const RESTART_GAP: Duration = Duration::from_millis(100);
