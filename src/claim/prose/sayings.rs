//! Words to what a comment says, before it is known of which object.

use super::Reading;
use super::vocabulary::Class;
use super::words::Word;
use crate::claim::{Places, Wanted};

/// The kind of thing that a phrase speaks of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Unsaid,
    Itself,
    Pointer,
    Parameter,
    Function,
    Pointee,
    Contents,
    Memory,
    String,
    Literal,
    /// "a global string", "pointer to a string": the words fit a pointer as well as its target.
    Either,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub names: Vec<usize>,
    pub is_stale: bool,
    pub role: Role,
}

#[derive(Clone, Debug, Default)]
pub struct Saying {
    pub subject: Subject,
    /// It has no subject of its own, and goes on from the saying before it.
    pub continues: bool,
    pub places: Option<Places>,
    pub size: Option<u64>,
    pub is_everyday: bool,
    pub has_preposition: bool,
    pub has_verb: bool,
}

/// The `Err` is the reading of a comment that makes no claim.
pub fn sayings(words: &[Word], trails: bool) -> Result<Vec<Saying>, Reading> {
    let phrases = phrases(words);
    if !phrases.iter().any(|phrase| sounds_like_placement(phrase)) {
        return Err(Reading::Ordinary);
    }
    let is_plain = !has(words, Class::Doubt) && !widens_data_segment(words);
    is_plain.then(|| read_phrases(&phrases, trails)).flatten().ok_or(Reading::Unread)
}

fn has(words: &[Word], class: Class) -> bool {
    words.contains(&Word::Known(class))
}

fn has_place(words: &[Word]) -> bool {
    words.iter().any(Word::is_place)
}

fn is_understood(phrase: &[Word]) -> bool {
    !phrase.contains(&Word::Unknown)
        && ![Class::Topic, Class::Hedge, Class::Condition].into_iter().any(|class| has(phrase, class))
}

/// Splits at punctuation, and wherever a new subject follows a place.
fn phrases(words: &[Word]) -> Vec<&[Word]> {
    let opens_phrase = |word: &Word| {
        use Class::*;
        matches!(word, Word::Name(_) | Word::StaleName | Word::Quotation)
            || matches!(
                word,
                Word::Known(And | Not | PointsTo | PointerTo | Pointer | String | Literal | Contents | Elements)
            )
    };
    let mut phrases = Vec::new();
    for run in words.split(|word| *word == Word::Break) {
        let mut start = 0;
        for (at, word) in run.iter().enumerate() {
            let opens = word.is(Class::Copy) || word.is(Class::And) || opens_phrase(word) && has_place(&run[at..]);
            // In "从常量区拷贝" the place belongs to the copying that follows it.
            let ends_aside = word.is(Class::Copy) && !has_place(&run[at..]);
            if opens && !ends_aside && has_place(&run[start..at]) && (!word.is(Class::Copy) || is_source(&run[at..])) {
                phrases.push(&run[start..at]);
                start = at;
            }
        }
        phrases.push(&run[start..]);
    }
    phrases.retain(|phrase| !phrase.is_empty());
    phrases
}

/// "copied from .rodata", as opposed to "拷贝到栈上".
fn is_source(words: &[Word]) -> bool {
    words[1..].iter().find(|word| !word.is(Class::Filler)).is_some_and(Word::is_place)
}

fn sounds_like_placement(phrase: &[Word]) -> bool {
    let has_term = phrase.iter().any(|word| matches!(word, Word::Place { is_everyday: false, .. }));
    // As in "in the data set".
    let is_compound =
        phrase.windows(2).any(|pair| matches!(pair, [Word::Place { wanted: Wanted::Section(_), .. }, Word::Unknown]));
    let is_located = has_term || has(phrase, Class::Preposition) && !is_compound || is_understood(phrase);
    let is_sized = has(phrase, Class::Takes) && has(phrase, Class::Bytes) && is_understood(phrase);
    has_place(phrase) && is_located && !has(phrase, Class::Topic) || is_sized
}

/// "data segment (read-only part)" is no claim of `.data`; "a constant in the data segment" is.
fn widens_data_segment(words: &[Word]) -> bool {
    let is_data = |word: &Word| matches!(word, Word::Place { wanted: Wanted::Section(name), .. } if name == ".data");
    words.iter().position(is_data).is_some_and(|place| {
        let preposition = words[..place].iter().rposition(|word| word.is(Class::Preposition)).unwrap_or(0);
        let next_place = words[place..].iter().position(|word| word.is_place() && !is_data(word));
        has(&words[preposition..next_place.map_or(words.len(), |at| place + at)], Class::Qualifier)
    })
}

fn read_phrases(phrases: &[&[Word]], trails: bool) -> Option<Vec<Saying>> {
    let mut sayings: Vec<Saying> = Vec::new();
    // What phrases without a place have said since the last saying.
    let mut lead = Saying::default();
    let (mut has_remark, mut says_takes) = (false, false);
    for phrase in phrases {
        let opener = phrase.iter().find(|word| !word.is(Class::And));
        if opener.is_some_and(|word| word.is(Class::Condition) || word.is(Class::Or)) {
            return None;
        }
        if has(phrase, Class::Copy) {
            continue;
        }
        if !is_understood(phrase) {
            let only_hedges =
                has(phrase, Class::Hedge) && phrase.iter().filter(|word| **word == Word::Unknown).count() < 3;
            // What comes first may be the real subject: "return address, on the stack".
            let may_be_subject = sayings.is_empty() && (!trails || has(phrase, Class::Topic));
            if has_place(phrase) || only_hedges || may_be_subject {
                return None;
            }
            has_remark = true;
            continue;
        }
        says_takes |= has(phrase, Class::Takes);
        let mut saying = read_phrase(phrase)?;
        let has_subject = saying.subject != Subject::default();
        if saying.places.is_none() && (saying.size.is_none() || !has_subject) {
            match sayings.last_mut().filter(|_| saying.size.is_some() && lead.subject == Subject::default()) {
                Some(last) if last.size.is_some() => return None,
                Some(last) => last.size = saying.size,
                None => lead.absorb(saying),
            }
            continue;
        }
        let lead = std::mem::take(&mut lead);
        saying.continues = !has_subject && lead.subject == Subject::default() && !sayings.is_empty();
        let earlier = match sayings.last() {
            Some(last) if lead.subject == Subject::default() => &last.subject,
            _ => &lead.subject,
        };
        if !has_subject {
            saying.subject = earlier.clone();
        } else if saying.subject.names.is_empty() && !saying.subject.is_stale {
            saying.subject.names = earlier.names.clone();
        }
        saying.size = saying.size.or(lead.size);
        saying.has_preposition |= lead.has_preposition;
        sayings.push(saying);
    }
    if lead.size.is_some() && says_takes {
        sayings.push(lead);
    }
    let is_vague = |saying: &Saying| saying.is_everyday && !saying.has_preposition;
    // As in "栈，0号单元弃用", where the remark shows that a data structure is meant.
    let may_be_purpose = has_remark && sayings.iter().all(is_vague);
    (!sayings.is_empty() && !may_be_purpose).then_some(sayings)
}

impl Saying {
    /// Takes in a label, as in "string, on the stack". A label may describe the variable as a whole.
    fn absorb(&mut self, label: Saying) {
        self.subject.names.extend(label.subject.names);
        self.subject.role = match label.subject.role {
            Role::Unsaid => self.subject.role,
            Role::String | Role::Contents | Role::Pointee => Role::Either,
            role => role,
        };
        self.size = self.size.or(label.size);
        self.has_preposition |= label.has_preposition;
    }
}

fn read_phrase(phrase: &[Word]) -> Option<Saying> {
    let first_place = phrase.iter().position(Word::is_place).unwrap_or(phrase.len());
    let (before, after) = phrase.split_at(first_place);
    let negations = before.iter().filter(|word| word.is(Class::Not)).count();
    if negations > usize::from(!after.is_empty()) || has(after, Class::Not) {
        return None;
    }
    let any_of = places(phrase)?;
    let size = size(phrase)?;
    if size.is_some() && (negations > 0 || has(phrase, Class::Elements) || has(phrase, Class::Type)) {
        return None;
    }
    Some(Saying {
        subject: subject(before, after)?,
        continues: false,
        places: (!any_of.is_empty()).then_some(Places { negated: negations > 0, any_of }),
        size,
        is_everyday: after.iter().all(|word| !matches!(word, Word::Place { is_everyday: false, .. })),
        has_preposition: [Class::Preposition, Class::PointsTo].into_iter().any(|class| has(before, class)),
        has_verb: has(phrase, Class::Verb),
    })
}

/// Choices joined by "or". Without it, a further place has to say the same again.
fn places(phrase: &[Word]) -> Option<Vec<Wanted>> {
    let mut any_of: Vec<Wanted> = Vec::new();
    let mut is_choice = true;
    for word in phrase {
        let wanted = match word {
            Word::Place { wanted, .. } => wanted.clone(),
            Word::Known(Class::Register) => Wanted::Register,
            _ => {
                is_choice |= word.is(Class::Or);
                continue;
            }
        };
        if !is_choice {
            let last = any_of.last_mut()?;
            *last = narrower(last, &wanted)?;
        } else if !any_of.contains(&wanted) {
            any_of.push(wanted);
        }
        is_choice = false;
    }
    let lacks_choice = is_choice && !any_of.is_empty();
    (!lacks_choice && any_of != [Wanted::Register]).then_some(any_of)
}

/// Of two names for one place, the more exact.
pub fn narrower(one: &Wanted, other: &Wanted) -> Option<Wanted> {
    match (one, other) {
        (Wanted::StaticStorage | Wanted::ReadOnlyData, exact @ Wanted::Section(_))
        | (exact @ Wanted::Section(_), Wanted::StaticStorage | Wanted::ReadOnlyData) => Some(exact.clone()),
        _ => (one == other).then(|| one.clone()),
    }
}

/// The outer `None` is for a number that is neither a size nor a count of elements.
fn size(phrase: &[Word]) -> Option<Option<u64>> {
    let mut numbers =
        phrase.iter().filter_map(|word| if let Word::Number(number) = word { Some(*number) } else { None });
    let (first, has_more) = (numbers.next(), numbers.next().is_some());
    let counts = |class| phrase.windows(2).any(|pair| matches!(pair[0], Word::Number(_)) && pair[1].is(class));
    match first {
        None => (!has(phrase, Class::Bytes)).then_some(None),
        // "10和20字节" speaks of several lines, and does not say which has which size.
        Some(_) if counts(Class::Bytes) => Some(first.filter(|_| !has_more)),
        Some(_) => ([Class::Contents, Class::Elements].into_iter().any(counts) || !has_place(phrase)).then_some(None),
    }
}

/// From the words before the first place, and those from it on.
fn subject(before: &[Word], after: &[Word]) -> Option<Subject> {
    let mut subject = Subject::default();
    for word in before {
        subject.role = match (word, subject.role) {
            (Word::StaleName | Word::Known(Class::Pointer), Role::Pointee | Role::Either) => return None,
            (Word::Name(index), role) => {
                subject.names.push(*index);
                role
            }
            (Word::StaleName, role) => {
                subject.is_stale = true;
                role
            }
            (Word::Known(Class::PointsTo), _) => Role::Pointee,
            (Word::Known(Class::PointerTo), _) => Role::Either,
            (_, role @ (Role::Pointee | Role::Either)) => role,
            (Word::Quotation | Word::Known(Class::Literal), _) => Role::Literal,
            (Word::Known(Class::Pointer), _) => Role::Pointer,
            (Word::Known(Class::Parameter), _) => Role::Parameter,
            (Word::Known(Class::Function), _) => Role::Function,
            (Word::Known(Class::String), Role::Unsaid | Role::Contents) => Role::String,
            (Word::Known(Class::Contents | Class::Elements), Role::Unsaid | Role::Memory) => Role::Contents,
            (Word::Known(Class::Contents | Class::Memory), Role::Pointer) => Role::Either,
            (Word::Known(Class::Memory), Role::Unsaid) => Role::Memory,
            (Word::Known(Class::Itself), Role::Unsaid) => Role::Itself,
            (Word::Known(Class::Variable), Role::String | Role::Contents) => Role::Itself,
            (_, role) => role,
        };
    }
    let describes_variable = has(before, Class::Scope) || !subject.names.is_empty();
    if matches!(subject.role, Role::String | Role::Contents) && describes_variable {
        subject.role = Role::Either;
    }
    for word in after {
        use Class::*;
        match word {
            Word::Known(Pointer) if subject.role == Role::Pointee => {}
            Word::Known(Memory | Contents | Elements) if subject.role == Role::Unsaid => subject.role = Role::Memory,
            Word::Known(Pointer | String | Literal | Parameter | Function | PointsTo | PointerTo)
            | Word::Name(_)
            | Word::StaleName
            | Word::Quotation => return None,
            _ => {}
        }
    }
    // With a real name beside it, the other one is no slip: it is some other variable.
    (subject.names.is_empty() || !subject.is_stale).then_some(subject)
}
