//! Whether the app that asks for the clipboard is one that an agent drives.

/// Bounds the climb through parents, whose pids may be reused meanwhile.
const MAX_ANCESTORS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Driven,
    /// The server cannot name the process, so it might be a driven one.
    Unnamed,
    Other,
}

pub fn audience(pid: Option<u32>, driven: &[u32], parent_of: impl Fn(u32) -> Option<u32>) -> Audience {
    if driven.is_empty() {
        return Audience::Other;
    }
    if pid.is_none() {
        return Audience::Unnamed;
    }
    let mut ancestry = std::iter::successors(pid, |pid| parent_of(*pid)).take(MAX_ANCESTORS);
    if ancestry.any(|pid| driven.contains(&pid)) { Audience::Driven } else { Audience::Other }
}

pub fn parent_of(pid: u32) -> Option<u32> {
    let status = std::fs::read(format!("/proc/{pid}/status")).ok()?;
    String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descendants_and_unnamed_readers_are_not_others() {
        let of = |pid, driven: &[u32]| audience(pid, driven, |pid| (pid >= 10).then_some(pid / 10));
        assert_eq!([of(Some(12), &[12]), of(Some(1234), &[12])], [Audience::Driven; 2]);
        assert_eq!([of(Some(1), &[12]), of(Some(134), &[12]), of(None, &[])], [Audience::Other; 3]);
        assert_eq!(of(None, &[12]), Audience::Unnamed);
    }
}
