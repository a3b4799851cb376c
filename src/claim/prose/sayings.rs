//! Words to what a comment says, before it is known of which object. A place counts unless a known word says otherwise.

use super::vocabulary::Class::{self, *};
use super::words::{Word, has};
use super::{Beside, Code, Value, Why, why};
use crate::claim::{Places, Wanted};

/// How many words may stand between a place and a word that bears on it.
const REACH: usize = 4;

/// The kind of thing that a phrase speaks of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    #[default]
    Unsaid,
    /// "a global string", "pointer to an int": the words fit a pointer as well as its target.
    Either,
    Text,
    Itself,
    Pointee,
}

#[derive(Clone, Debug, Default)]
pub struct Saying {
    pub names: Vec<usize>,
    pub role: Role,
    /// It has no subject of its own, and goes on from the saying before it.
    pub continues: bool,
    pub places: Option<Places>,
    pub size: Option<u64>,
    pub is_everyday: bool,
    pub has_preposition: bool,
    pub has_verb: bool,
    /// No unknown word can be its subject.
    pub is_plain: bool,
    /// Its phrase has no unknown word, and no variable after the place.
    pub is_known: bool,
    pub calls_local: bool,
    pub calls_nonzero: bool,
}

/// Empty for a comment that puts nothing anywhere.
pub fn sayings(words: &[Word], beside: &Beside) -> Result<Vec<Saying>, Why> {
    // Code that prints an address bears out any place, and an allocation the heap.
    let allocates = beside.variables.iter().any(|variable| variable.value == Value::Heap);
    let is_heap = |word: &Word| matches!(word, Word::Place { wanted: Wanted::Heap, .. });
    let bears_out = |words: &[Word]| beside.code == Code::Print || allocates && words.iter().any(is_heap);
    let is_borne_out = bears_out(words);
    let mut sayings: Vec<Saying> = Vec::new();
    // What phrases with no place have said since the last saying.
    let (mut lead, mut is_hedged) = (Saying::default(), has(words, &[Doubt, Condition]));
    // "In the data segment: no."
    is_hedged |= words.iter().rfind(|word| !word.is(&[Pause])).is_some_and(|last| last.is(&[Not]));
    let mut refusal = None;
    for phrase in phrases(words) {
        let place = first_place(phrase);
        is_hedged |= has(phrase, &[Hedge]) && (place.is_some() || sayings.is_empty() || phrase.len() < 3);
        is_hedged |= phrase[0].is(&[Or]);
        let (names, role) = subject(&phrase[..place.unwrap_or(phrase.len())]);
        let size = size(phrase);
        let Some(place) = place else {
            // In "return address, on the stack" the subject is something else.
            is_hedged |=
                sayings.is_empty() && phrase[phrase.len() - 1].is(&[Topic]) && names.is_empty() && !is_borne_out;
            let is_bare = names.is_empty() && role == Role::Unsaid;
            // In "p points to an int, takes 4 bytes" the size may be the target's.
            let is_unsure = has(phrase, &[Hedge]) || is_bare && has(words, &[PointsTo, PointerTo]);
            match sayings.last_mut() {
                Some(last) if size.is_some() && is_bare => last.size = size,
                _ if size.is_some() && has(phrase, &[Takes]) && !is_unsure => {
                    sayings.push(Saying { names, role, size, is_plain: true, ..Saying::default() })
                }
                _ if has(phrase, &[Takes]) && has(phrase, &[Bytes]) => refusal = refusal.or(Some(why::NO_SUBJECT)),
                // A label may describe the variable as a whole.
                _ => lead = Saying { names: [lead.names, names].concat(), role: role.min(Role::Either), ..lead },
            }
            continue;
        };
        match read_phrase(phrase, place, bears_out(phrase)) {
            Ok(mut saying) => {
                let lead = std::mem::take(&mut lead);
                let is_bare = names.is_empty() && role == Role::Unsaid;
                saying.continues = is_bare && saying.is_plain && lead.names.is_empty() && !sayings.is_empty();
                let earlier = sayings.last().filter(|_| lead.names.is_empty() && (saying.continues || !is_bare));
                let earlier = earlier.unwrap_or(&lead);
                saying.role = if is_bare { earlier.role } else { role };
                saying.names = if names.is_empty() && role != Role::Text { earlier.names.clone() } else { names };
                sayings.push(Saying { size, ..saying });
            }
            Err(why) => refusal = refusal.or(why),
        }
    }
    let is_elsewhere = is_borne_out && has(words, &[Elsewhere, Segment])
        || has(words, &[Elsewhere, Register]) && has(words, &[Verb]) && (has(words, &[Preposition]) || words.len() < 3);
    match refusal.or(is_elsewhere.then_some(why::ELSEWHERE)) {
        Some(why) if sayings.is_empty() || why == why::SEVERAL_PLACES => Err(why),
        _ if sayings.is_empty() => Ok(sayings),
        _ if is_hedged => Err(why::HEDGED),
        _ if widens_data_segment(words) => Err(why::COVER_TERM),
        _ => Ok(sayings),
    }
}

/// A place that a value is copied from does not count, nor one that is the subject: "uninitialized data is in DS".
fn first_place(phrase: &[Word]) -> Option<usize> {
    let lead = |at: usize| phrase[..at].iter().rfind(|word| word.is(&[From, Preposition]));
    let is_source = |at| has(phrase, &[Copy]) && lead(at).is_some_and(|lead| lead.is(&[From]));
    let is_subject = |at: usize| {
        matches!(phrase[at], Word::Place { is_everyday: true, .. })
            && lead(at).is_none()
            && leads_to_place(&phrase[at..])
    };
    (0..phrase.len()).find(|&at| phrase[at].is_place() && !is_source(at) && !is_subject(at))
}

fn leads_to_place(words: &[Word]) -> bool {
    words.iter().skip_while(|word| !word.is(&[Preposition])).any(Word::is_place)
}

/// Splits at punctuation, and wherever a new subject follows a place.
fn phrases(words: &[Word]) -> Vec<&[Word]> {
    let has_place = |words: &[Word]| words.iter().any(Word::is_place);
    let mut phrases = Vec::new();
    for run in words.split(|word| word.is(&[Pause])) {
        let mut start = 0;
        for (at, word) in run.iter().enumerate() {
            let is_subject = matches!(word, Word::Name(_) | Word::Quotation)
                || word.is(&[Not, PointsTo, PointerTo, Itself, String, Contents]);
            if (word.is(&[And]) || is_subject && has_place(&run[at..])) && has_place(&run[start..at]) {
                phrases.push(&run[start..at]);
                start = at;
            }
        }
        phrases.extend(Some(&run[start..]).filter(|phrase| !phrase.is_empty()));
    }
    phrases
}

/// `Err(None)` if the place is plainly spoken of in another sense.
fn read_phrase(phrase: &[Word], place: usize, is_borne_out: bool) -> Result<Saying, Option<Why>> {
    let (before, after) = (&phrase[..place], &phrase[place + 1..]);
    let near = &before[place.saturating_sub(REACH)..];
    let is_everyday = !phrase.iter().any(|word| matches!(word, Word::Place { is_everyday: false, .. }));
    let has_preposition = has(near, &[Preposition, From, PointsTo, PointerTo])
        || after.first().is_some_and(|next| next.is(&[Postposition]));
    let is_known = !before.iter().any(|word| matches!(word, Word::Unknown | Word::Number(_)));
    let is_label = is_known && !(is_everyday && after.first() == Some(&Word::Unknown))
        || has(&after[..after.len().min(1)], &[Variable, Several, Verb]);
    let is_topic = has(&after[..after.len().min(2)], &[Topic])
        || before.windows(2).any(|pair| pair[0].is(&[Topic]) && !pair[1].is(&[Contents, Variable, String]))
        || before.last().is_some_and(|last| last.is(&[Topic]));
    let is_source = has(near, &[From]) && !has(near, &[Preposition]) && !has(phrase, &[Verb]);
    if !is_borne_out {
        if is_everyday && (has(phrase, &[Container]) || is_topic && !has_preposition) {
            return Err(None);
        } else if is_topic
            || is_source
            || has(phrase, &[Container])
            || !(has_preposition || is_label || has(near, &[Verb]))
        {
            return Err(Some(why::MENTION));
        }
    }
    let any_of = places(&phrase[place..])
        .filter(|_| !has(before, &[Register]) && (has_preposition || !leads_to_place(after)))
        .ok_or(why::SEVERAL_PLACES)?;
    if any_of == [Wanted::Stack] && has(before, &[PointerTo]) && has(near, &[Preposition]) && !has(near, &[Verb]) {
        return Err(Some(why::POINTER_OR_TARGET));
    }
    // Further off, "not" belongs to some other word.
    let lead = near.iter().rposition(|word| !word.is(&[Preposition, From, PointsTo, Verb, Filler]));
    let negated = lead.is_some_and(|at| near[at].is(&[Not]));
    if !negated && has(before, &[Not]) || has(before, &[Modal]) || has(phrase, &[Contrast]) {
        return Err(Some(why::HEDGED));
    }
    Ok(Saying {
        places: Some(Places { negated, any_of }),
        is_everyday,
        has_preposition,
        has_verb: has(phrase, &[Verb]),
        is_known: !phrase.contains(&Word::Unknown) && !after.iter().any(|word| matches!(word, Word::Name(_))),
        calls_local: has(before, &[Local]),
        calls_nonzero: has(before, &[Nonzero]),
        is_plain: is_known
            || has(before, &[Variable, Several, Local, Global])
            || is_everyday && has(&after[..after.len().min(1)], &[Variable, Several])
            || before.iter().any(|word| matches!(word, Word::Name(_))),
        ..Saying::default()
    })
}

/// Choices joined by "or". Without it, a further place has to say the same again.
fn places(phrase: &[Word]) -> Option<Vec<Wanted>> {
    let (mut any_of, mut is_choice): (Vec<Wanted>, bool) = (Vec::new(), true);
    for word in phrase {
        let wanted = match word {
            Word::Place { wanted, .. } => wanted.clone(),
            Word::Known(Register) if is_choice => Wanted::Register,
            _ => {
                is_choice |= word.is(&[Or]);
                continue;
            }
        };
        if !std::mem::take(&mut is_choice) {
            let last = any_of.last_mut()?;
            *last = narrower(last, &wanted)?;
        } else if !any_of.contains(&wanted) {
            any_of.push(wanted);
        }
    }
    (!is_choice).then_some(any_of)
}

/// Of two names for one place, the more exact. Authors take the data and the text segment to hold the lesser ones.
pub fn narrower(one: &Wanted, other: &Wanted) -> Option<Wanted> {
    let holds = |outer: &Wanted, inner: &Wanted| match (outer.to_string().as_str(), inner.to_string().as_str()) {
        (".data", ".bss") | (".data" | ".text" | "static-storage", ".rodata" | "read-only-data") => true,
        ("static-storage", _) | ("read-only-data", ".rodata" | ".text") => matches!(inner, Wanted::Section(_)),
        _ => outer == inner,
    };
    [(one, other), (other, one)].into_iter().find(|(outer, inner)| holds(outer, inner)).map(|(_, inner)| inner.clone())
}

/// "data segment (read-only part)" is no claim of `.data`; "a constant in the data segment" is.
fn widens_data_segment(words: &[Word]) -> bool {
    let is_data = |word: &Word| matches!(word, Word::Place { wanted: Wanted::Section(name), .. } if name == ".data");
    words.iter().position(is_data).is_some_and(|place| {
        let preposition = words[..place].iter().rposition(|word| word.is(&[Preposition, Pause]));
        has(&words[preposition.unwrap_or(0)..], &[Qualifier])
            && words.iter().all(|word| is_data(word) || !matches!(word, Word::Place { wanted: Wanted::Section(_), .. }))
    })
}

/// "10和20字节" speaks of several lines, and does not say which has which size.
fn size(phrase: &[Word]) -> Option<u64> {
    let mut numbers = phrase.iter().enumerate().filter(|(_, word)| matches!(word, Word::Number(_)));
    let (Some((at, &Word::Number(number))), None) = (numbers.next(), numbers.next()) else { return None };
    let is_whole = !has(phrase, &[Each, Not, Hedge])
        && (phrase.len() < 4 || has(phrase, &[Takes]) || first_place(phrase).is_some());
    (phrase.get(at + 1)?.is(&[Bytes]) && is_whole).then_some(number)
}

fn subject(words: &[Word]) -> (Vec<usize>, Role) {
    // In "on L stack", the name is the owner's.
    let own = if let [rest @ .., Word::Known(Preposition), Word::Name(_)] = words { rest } else { words };
    let names: Vec<usize> =
        own.iter().filter_map(|word| if let Word::Name(at) = word { Some(*at) } else { None }).collect();
    let has_any = |classes: &[Class]| has(words, classes);
    let role = match words.iter().rfind(|word| !word.is(&[Filler])) {
        Some(Word::Known(PointerTo)) => Role::Pointee,
        _ if has_any(&[PointerTo]) => Role::Either,
        // In 指向字符串的指针, the pointer is the subject.
        _ if has_any(&[PointsTo]) => match words.iter().rfind(|word| word.is(&[PointsTo, Itself])) {
            Some(Word::Known(Itself)) => Role::Either,
            _ => Role::Pointee,
        },
        _ if has_any(&[Itself, Parameter]) => Role::Itself,
        _ if words.contains(&Word::Quotation) && names.is_empty() => Role::Text,
        _ if has_any(&[String]) && names.is_empty() && !has_any(&[Variable, Local, Global]) => Role::Text,
        _ if has_any(&[String, Contents]) => Role::Either,
        _ => Role::Unsaid,
    };
    (names, role)
}
