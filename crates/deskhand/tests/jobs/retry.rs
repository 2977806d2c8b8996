//! Working in large apps, which go on drawing for a while after they open a window or a file.

use deskhand_testkit::{Value, json, until_fresh};

use crate::agent::Agent;

/// Observes the agent's window and runs a batch there, which must succeed. While the batch is refused as stale
/// with nothing sent, it looks again, as the refusal tells an agent to.
#[track_caller]
pub fn look_and_do(agent: &mut Agent, steps: Value) {
    let window = json!({"window_id": agent.seen["observation"]["window"]["id"]});
    let batch = json!({"action": "batch", "actions": steps});
    let look = || agent.mcp.call("observe", window.clone()).ok();
    agent.seen = until_fresh(|| agent.mcp.act(&look(), batch.clone())).ok();
}
