//! The steps taken for one example: each is taken once, and the whole depends on the inputs of all.

use std::any::Any;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Aspect, Cache, Digest, Input};
use crate::model::Problem;
use crate::support::interrupt::{self, lock};
use crate::support::memo::Memo;

pub struct Trail<'a> {
    pub cache: &'a Cache,
    done: Memo<Digest, Option<Arc<dyn Any + Send + Sync>>>,
    /// `None` once something has happened that may go otherwise next time.
    inputs: Mutex<Option<FxHashSet<Input>>>,
}

/// The result of a step.
#[derive(Clone)]
pub struct Done<T> {
    pub value: T,
    /// `None` if they are not known, or if another try may go otherwise.
    pub inputs: Option<Vec<Input>>,
}

impl<'a> Trail<'a> {
    pub fn new(cache: &'a Cache) -> Self {
        Self { cache, done: Memo::default(), inputs: Mutex::new(Some(FxHashSet::default())) }
    }

    /// Whether anything is stored, and so whether inputs are worth listing.
    pub fn is_kept(&self) -> bool {
        self.cache.is_kept()
    }

    /// Does the work, unless it has been done for this example. It must not use rayon.
    pub fn once<T: Clone + Send + Sync + 'static>(
        &self,
        key: Digest,
        work: impl Fn() -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let mut failure = None;
        let done = self.done.get(key, || match work() {
            Ok(value) => Some(Arc::new(value)),
            Err(problem) => {
                failure = Some(problem);
                None
            }
        });
        match (done.as_deref().and_then(|value| value.downcast_ref::<T>()), failure) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(problem)) => Err(problem),
            (None, None) => work(),
        }
    }

    /// Does the work, unless the cache has its result. `copies` is the scratch folder in which it reads files, if any.
    pub fn step<T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static>(
        &self,
        key: Digest,
        copies: Option<&Path>,
        work: impl Fn() -> Result<Done<T>, Problem>,
    ) -> Result<Done<T>, Problem> {
        let cached = || {
            if let Some((value, inputs)) = self.cache.get(&key, copies) {
                return Ok(Done { value, inputs: Some(inputs) });
            }
            self.cache.wait_for_the_clock();
            // On a full disk, a tool may cut a report short and a program may crash, and neither says why.
            let had_room = interrupt::scratch_has_room();
            let mut done = work()?;
            done.inputs.take_if(|_| !had_room || !interrupt::scratch_has_room());
            if let Some(inputs) = &done.inputs {
                self.cache.put(&key, &done.value, inputs, copies);
            }
            Ok(done)
        };
        // The key does not cover the copies that a step finds for itself.
        let result = if copies.is_some() { cached() } else { self.once(key, cached) };
        self.depends_on(result.as_ref().ok().and_then(|done| done.inputs.as_deref()));
        result
    }

    pub fn depends_on(&self, inputs: Option<&[Input]>) {
        match (&mut *lock(&self.inputs), inputs) {
            // Copies are made from the other inputs.
            (Some(all), Some(more)) => all.extend(more.iter().filter(|input| !input.is_copy()).cloned()),
            (all, _) => *all = None,
        }
    }

    /// Notes that something has happened that may go otherwise next time.
    pub fn spoil(&self) {
        self.depends_on(None);
    }

    /// All that the steps depended on. Comments count here, as they hold the claims.
    pub fn into_inputs(self) -> Option<Vec<Input>> {
        let mut inputs: Vec<Input> = lock(&self.inputs).take()?.into_iter().collect();
        for input in inputs.iter_mut().filter(|input| input.aspect == Aspect::Code) {
            input.aspect = Aspect::Content;
        }
        interrupt::scratch_has_room().then_some(inputs)
    }
}
