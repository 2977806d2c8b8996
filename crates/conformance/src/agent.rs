//! What the tests need of a client.

use deskhand_testkit::{Reply, Value, json};

/// A client of the service. Its calls may overlap, from any thread. Dropping it disconnects it.
pub trait Agent: Sync {
    /// Starts a tool call without waiting for it, and returns a number that names the call.
    fn begin(&self, tool: &str, arguments: Value) -> u64;

    /// Waits for the reply to a call.
    fn finish(&self, call: u64) -> Reply;

    /// Cancels a call. The tests never wait for the reply to a cancelled call.
    fn cancel(&self, call: u64);

    fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.finish(self.begin(tool, arguments))
    }

    fn computer(&self, arguments: Value) -> Reply {
        self.call("computer", arguments)
    }

    /// Takes a screenshot, which must succeed.
    #[track_caller]
    fn screenshot(&self) -> Reply {
        self.computer(json!({"action": "screenshot"})).ok()
    }

    /// Observes an app's one window, which must succeed.
    #[track_caller]
    fn observe(&self, app: &str) -> Reply {
        self.call("observe", json!({"app": app})).ok()
    }

    /// Starts an action on the observation in `seen`.
    #[track_caller]
    fn begin_act(&self, seen: &Reply, mut action: Value) -> u64 {
        action["observation_id"] = seen.id().into();
        self.begin("computer", action)
    }

    #[track_caller]
    fn act(&self, seen: &Reply, action: Value) -> Reply {
        self.finish(self.begin_act(seen, action))
    }
}
