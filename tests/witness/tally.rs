//! The outcomes of checks, counted.

#[derive(Default)]
pub struct Tally {
    pub agreed: usize,
    /// The witness knows too little to confirm the answer, and what it knows does not contradict it.
    pub agreed_in_part: usize,
    pub unknown: Vec<String>,
    pub disagreed: Vec<String>,
}

impl Tally {
    pub const HEADING: &str = "| compiler | kind | checks | agreed | agreed in part | unknown | disagreed |\n\
                               | --- | --- | ---: | ---: | ---: | ---: | ---: |";

    pub fn checks(&self) -> usize {
        self.agreed + self.agreed_in_part + self.unknown.len() + self.disagreed.len()
    }

    pub fn add(&mut self, other: &Self) {
        self.agreed += other.agreed;
        self.agreed_in_part += other.agreed_in_part;
        self.unknown.extend_from_slice(&other.unknown);
        self.disagreed.extend_from_slice(&other.disagreed);
    }

    /// A line of the table that starts with [`Self::HEADING`].
    pub fn row(&self, compiler: &str, kind: &str) -> String {
        let counts = [self.checks(), self.agreed, self.agreed_in_part, self.unknown.len(), self.disagreed.len()];
        format!("| {compiler} | {kind} | {} |", counts.map(|count| count.to_string()).join(" | "))
    }
}
