//! A claim that many comments can hold at the cost of one, as a firmware says `.bss in RAM` thousands of times.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::{Claim, Demand};

/// A claim with its demands worked out. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct SharedClaim(Arc<(Claim, Arc<[Demand]>)>);

impl SharedClaim {
    pub fn demands(&self) -> &Arc<[Demand]> {
        &self.0.1
    }
}

impl From<Claim> for SharedClaim {
    fn from(claim: Claim) -> Self {
        let demands = claim.demands().into();
        Self(Arc::new((claim, demands)))
    }
}

impl Deref for SharedClaim {
    type Target = Claim;

    fn deref(&self) -> &Claim {
        &self.0.0
    }
}

impl fmt::Display for SharedClaim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Claim::fmt(self, f)
    }
}
