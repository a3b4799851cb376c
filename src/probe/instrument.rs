//! Adds probe calls to a source, keeping its lines and its meaning.

use crate::bind::Subject;
use crate::model::{Name, Spot};
use crate::syntax::{Form, Source};

pub const FRAME_MARKER: &str = "varplace_frame";

/// A pointer to look at right after a statement.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Watch {
    pub spot: Spot,
    /// A name, or the left side of an assignment.
    pub pointer: Name,
    pub variable: Subject,
    pub is_table: bool,
}

/// Text to insert at a byte offset. At one offset, lower ranks come first.
struct Insertion {
    offset: usize,
    rank: u8,
    text: String,
}

/// `watches` are all those of the program, and their indices are the sites.
/// The header of each function that gets a frame marker is added to `functions`.
pub fn instrument(source: &Source, watches: &[Watch], functions: &mut Vec<Spot>) -> Vec<u8> {
    let code = &source.code;
    let mut insertions = Vec::new();
    for (index, statement) in source.statements.iter().enumerate() {
        if let Form::Function { body } = statement.form
            && !statement.tokens.clone().any(|token| code.word(token).trim_matches('_') == "naked")
        {
            insertions.push(Insertion {
                offset: code.tokens[body].span.end,
                rank: 0,
                text: format!("VARPLACE_FRAME({})", functions.len()),
            });
            functions.push(source.spot(index));
        }
    }
    for (site, watch) in watches.iter().enumerate().filter(|(_, watch)| watch.spot.file == source.key) {
        insertions.extend(insertions_for(source, site, watch).unwrap_or_default());
    }
    insertions.sort_by_key(|insertion| (insertion.offset, insertion.rank));
    let mut text = Vec::new();
    let mut copied = 0;
    for insertion in insertions {
        text.extend(&code.text[copied..insertion.offset]);
        text.extend(insertion.text.as_bytes());
        copied = insertion.offset;
    }
    text.extend(&code.text[copied..]);
    source.relocated(&text)
}

/// Why a pointer cannot be watched there, if it cannot.
pub fn obstacle(source: &Source, watch: &Watch) -> Option<&'static str> {
    insertions_for(source, 0, watch).err()
}

fn insertions_for(source: &Source, site: usize, watch: &Watch) -> Result<Vec<Insertion>, &'static str> {
    let (code, statement) = (&source.code, &source.statements[watch.spot.statement as usize]);
    let before = |token: usize, rank: u8, text: String| Insertion { offset: code.tokens[token].span.start, rank, text };
    let after = |token: usize, rank: u8, text: String| Insertion { offset: code.tokens[token].span.end, rank, text };
    let look = format!("VARPLACE_SEE{}({site}, ({}))", if watch.is_table { "_EACH" } else { "" }, watch.pointer);
    let (first, last) = (statement.tokens.start, statement.tokens.end - 1);
    let header = &source.statements[statement.function.ok_or("it lies in no function")?];
    let declarator = statement
        .declarators
        .iter()
        .find(|declarator| declarator.candidates.iter().any(|&token| code.word(token) == watch.pointer));
    let assignment = statement
        .assignments(code)
        .into_iter()
        .rfind(|assignment| code.spelling(assignment.left.clone()) == watch.pointer);
    let is_parameter = declarator.is_some_and(|declarator| declarator.role == crate::syntax::Role::Parameter);
    Ok(match (statement.form, header.form, assignment) {
        (_, Form::Function { body }, _) if is_parameter => vec![after(body, 1, format!(" {look};"))],
        _ if declarator.is_some_and(|declarator| declarator.initializer.is_none())
            && !statement.specifiers.is_extern =>
        {
            return Err("it has no value yet on this line; put the claim on the assignment");
        }
        // An expression, so that it also suits a condition, a `for` clause, and an `if` with no braces.
        (_, _, Some(assignment)) => {
            vec![
                before(assignment.whole.start, 5, format!(" VARPLACE_SEE({site}, (")),
                after(assignment.whole.end - 1, 2, "))".into()),
            ]
        }
        (Form::Control, ..) if declarator.is_some() => {
            let clause = code.split(code.inside(first + 1), b';').swap_remove(0);
            vec![after(clause.end - 1, 3, format!(", *varplace_site_{site} = ({look}, (void *)0)"))]
        }
        (Form::Control, ..) => {
            vec![before(first + 2, 4, format!("{look}, "))].into_iter().filter(|_| code.word(first) != "for").collect()
        }
        (Form::Declaration | Form::BareMacro, ..) => vec![after(last, 3, format!(" {look};"))],
        (Form::Jump, ..) => vec![before(first, 4, format!("{{ {look}; ")), after(last, 3, " }".into())],
        // A macro call may declare the pointer, which braces would hide from the lines after it.
        _ if first > 0 && matches!(code.word(first - 1), ";" | "{" | "}") => vec![after(last, 3, format!(" {look};"))],
        _ => vec![before(first, 4, "{ ".into()), after(last, 3, format!(" {look}; }}"))],
    })
}
