//! `uses nothing in` and `at most N bytes of stack`.

mod listing;
mod words;

pub use self::listing::{Usage, usage_of};
use self::words::Words;
use super::judge::{Judgement, decided, unknown};
use crate::claim::Term;
use crate::config::Calls;
use crate::model::{Ban, EdgeKind, Function, Layout, Name, NodeKind, Object, Observation, Reach, SectionId};
use crate::support::words::count;

const OTHER_ARCHITECTURE: &str = "varplace follows the code of Cortex-M and RISC-V only";
const NO_RELOCATIONS: &str = "the image does not show which numbers are addresses; link it with -Wl,--emit-relocs";

/// `None` if the image has none of the function's code.
pub fn judge(term: &Term, function: &Object, observation: &Observation, calls: &Calls) -> Option<Judgement> {
    let Some(graph) = &observation.graph else { return Some(unknown(OTHER_ARCHITECTURE)) };
    let Some(code) = graph.code_of(function) else {
        return (!function.storage.is_gone()).then(|| unknown("no function symbol marks its code"));
    };
    let words = Words { view: &graph.with_calls(calls), layout: &observation.layout };
    Some(match term {
        Term::StackDepth(most) => judge_depth(&code, *most, &words),
        Term::Reach { .. } if !graph.has_relocations => unknown(NO_RELOCATIONS),
        Term::Reach { places, except } => match ban(places, except, &observation.layout) {
            Ok(ban) => judge_reach(&code, &ban, term, &words),
            Err(region) => unknown(format!(
                "this build has no region {region}; pass --map, or give the claim a condition such as `on board`"
            )),
        },
        _ => return None,
    })
}

/// Fails with the name of a region that this build lacks.
fn ban<'a>(places: &'a [Name], except: &[Name], layout: &Layout) -> Result<Ban, &'a Name> {
    let mut ban = Ban { except: except.to_vec(), ..Ban::default() };
    for place in places {
        match place.strip_prefix('.') {
            // A claim must write a dot, which a section such as Zephyr's `bss` lacks.
            Some(bare) => {
                let has_dot = layout.sections.iter().any(|section| section.name == *place);
                let name = if has_dot { place.as_str() } else { bare };
                ban.sections.extend(
                    SectionId::all().zip(&layout.sections).filter(|(_, own)| own.name == name).map(|(id, _)| id),
                );
            }
            None => ban.regions.push(layout.region(place).ok_or(place)?.addresses.clone()),
        }
    }
    Ok(ban)
}

fn judge_reach(function: &Function, ban: &Ban, term: &Term, words: &Words) -> Judgement {
    match words.view.reach(function, ban) {
        Reach::Clear => decided(true, term.value()),
        Reach::Breaks(chain) => decided(false, words.culprit(function, &chain)).because(words.breach(function, &chain)),
        Reach::Unknown(chain, Some(gap)) if chain.edges.is_empty() => unknown(words.gap(&gap)),
        Reach::Unknown(chain, Some(gap)) => unknown(format!("{}: {}", words.names(function, &chain), words.gap(&gap))),
        Reach::Unknown(chain, None) if chain.edges.iter().all(|edge| edge.kind != EdgeKind::Maybe) => unknown(format!(
            "an inlined function after `except` shares instructions with the code around it, so it may use {}",
            words.chain(function, &chain)
        )),
        Reach::Unknown(chain, None) if words.view[chain.end()].kind == NodeKind::Number => unknown(format!(
            "the code has a number that may be an address, so it may use {}",
            words.chain(function, &chain)
        )),
        Reach::Unknown(chain, None) => unknown(format!(
            "the image does not show which of several neighbouring variables an address means, so it may use {}",
            words.chain(function, &chain)
        )),
        Reach::Entangled(host) => unknown(format!(
            "it exists only inlined into `{}`, of which this does not hold, and the two may share instructions; \
             mark it noinline",
            words.view[host].name
        )),
    }
}

fn judge_depth(function: &Function, most: u64, words: &Words) -> Judgement {
    let depth = words.view.depth(function);
    let bytes = |bytes: u64| count(bytes, "byte");
    match &depth.bound {
        Ok(bound) if *bound <= most => decided(true, bytes(*bound)),
        bound if depth.bytes > most => {
            let is_all = bound.as_ref().is_ok_and(|bound| *bound == depth.bytes);
            let found = if is_all { bytes(depth.bytes) } else { format!("at least {}", bytes(depth.bytes)) };
            decided(false, found).because(format!("its deepest path is {}", words.path(&depth)))
        }
        Ok(bound) => unknown(format!(
            "it is inlined, so it shares the frame of its caller, which takes up to {}; mark it noinline",
            bytes(*bound)
        )),
        Err(why) => unknown(words.unbounded(why)),
    }
}
