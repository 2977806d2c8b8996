//! The result of a replay of data sets.

/// What came of a folder.
#[derive(Debug, Default)]
pub struct Findings {
    /// A line for each window and each element.
    pub lines: Vec<String>,
    pub windows: usize,
    /// How many of the windows have an expected class.
    pub labelled: usize,
    pub trees: usize,
    pub faults: Vec<String>,
}
