//! What holds for all inputs. `PROPTEST_CASES` makes a run longer.

#[path = "shared/readers.rs"]
mod readers;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use varplace::internal::{
    self, Claim, Clause, CompilerVersion, Compilers, Condition, Family, Level, Name, Places, Referent,
    STANDARD_SECTIONS, Startup, Term, Version, Wanted,
};

const CLAIM_WORDS: &str = "varplace: flags targets levels with run args stdin under gcc clang >= < 13 same as [ ] \\n SIGSEGV .bss .data .mine bss stack register heap \
    optimized-out not or in loaded from RAM string -> 4 0x10 bytes byte copied on at when optimized m64 arm O0 -O2 a \
    a: : ; , -- - . /* */ // ' \" \u{ff1a} \u{2014} \u{2192} \u{2010} \u{200b} \u{6808}";
const C_WORDS: &str = "int static extern const struct enum typedef __attribute__ asm if else for do case return a b \
    MACRO ( ( ) ) { { } } [ ] ; ; , = * & : ? . 0 1.5 \"s\" L\"\\x \" ' \\\n \n \r #if #else #endif #define #line \
    #include /* */ // /*.bss*/ /*a:stack*/ /*->heap*/ //.data\n \u{feff} \u{6808}";
const MAP_WORDS: &str =
    "\n \n \n*default* \nOUTPUT(a) \nRAM \n.text *fill* .data a.o 0x0 0x20 0xffffffffffffffff 0x xrw !i";
const SNAPSHOT_WORDS: &str = "\n \nx| \ny|all| | | all on at m64 arm O0 O2 , when optimized .bss 4";
const SNAPSHOT_HEAD: &str = "format: 1\ncells: on m64, arm at O0, O2\nobject | cells | place | size\n";

/// Mostly a language's own words, as random bytes alone get no further than a reader's first check.
fn soup(words: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let words: Vec<&str> = words.split(' ').collect();
    let word = (select(words), select(vec![" ", " ", ""])).prop_map(|(word, gap)| format!("{word}{gap}").into_bytes());
    vec(prop_oneof![30 => word, 1 => vec(any::<u8>(), 1..4)], 0..80).prop_map(|pieces| pieces.concat())
}

fn name(pattern: &'static str) -> impl Strategy<Value = Name> {
    pattern.prop_map(Name::from)
}

fn places() -> impl Strategy<Value = Places> {
    use Wanted::*;
    let wanted = prop_oneof![
        select(vec![Stack, Register, Heap, OptimizedOut, StaticStorage, ReadOnlyData]),
        select(STANDARD_SECTIONS.to_vec()).prop_map(|section| Section(section.into())),
        name(r"\.my[a-zA-Z0-9_]{0,5}(\.[a-z]{1,3})?").prop_map(Section),
    ];
    (any::<bool>(), vec(wanted, 1..4)).prop_map(|(negated, any_of)| Places { negated, any_of })
}

fn term() -> impl Strategy<Value = Term> {
    let place = |(referent, places): (Referent, Places)| match referent {
        Referent::Object if places.any_of.contains(&Wanted::Heap) => Term::Place(Referent::Pointee, places),
        _ => Term::Place(referent, places),
    };
    let region = || name("R[A-Z0-9_]{0,6}");
    prop_oneof![
        4 => (select(vec![Referent::Object, Referent::Pointee, Referent::String]), places()).prop_map(place),
        1 => prop_oneof![0..3u64, any::<u64>()].prop_map(Term::Size),
        1 => (select(vec![Referent::Object, Referent::Pointee, Referent::String]), any::<bool>(), vec(region(), 1..3)).prop_map(|(of, negated, any_of)| Term::Region { of, negated, any_of }),
        1 => (1..u64::MAX, 0..5usize).prop_map(|(number, kind)| [Term::SizeAtMost, Term::SizeMultipleOf, Term::Address, Term::Aligned, Term::StackDepth][kind](number)),
        1 => (vec(name(r"R[A-Z]{2,4}|\.text"), 1..3), vec(name("f_[a-z]{1,3}"), 0..3)).prop_map(|(places, except)| Term::Reach { places, except }),
        1 => region().prop_map(Term::Load),
        1 => name(r"COMMON|\.bss(\.[a-z0-9]{1,3}){0,2}").prop_map(Term::Input),
        1 => (select(vec![Referent::Object, Referent::Pointee]), any::<bool>(), name(r"\*?[a-z]{1,4}(\.[a-z]|\[[0-9]\]){0,2}"))
            .prop_map(|(of, negated, name)| Term::Same { of, negated, name }),
        1 => select(Startup::ALL.to_vec()).prop_map(Term::Startup),
    ]
}

fn claim() -> impl Strategy<Value = Claim> {
    let targets = vec(name("m64|m32|arm-none-eabi|board[0-9]"), 1..4);
    let compilers =
        (select(Family::ALL.to_vec()), [0..20u32, 0..2, 0..2], 0..3usize).prop_map(|(family, version, form)| {
            let bound = CompilerVersion { family, version: Version(version) };
            [Compilers::All(family), Compilers::AtLeast(bound), Compilers::Below(bound)][form]
        });
    let condition =
        (option::of(targets), option::of(subsequence(Level::ALL.to_vec(), 0..=6)), vec(vec(compilers, 1..3), 0..3))
            .prop_map(|(targets, levels, compilers)| Condition { targets, levels, compilers });
    let clause = (option::of(name(r"[a-z_][a-zA-Z0-9_]{0,6}(\.[a-z]|\[[0-9]\]){0,3}")), vec(term(), 1..4), condition)
        .prop_map(|(name, mut terms, condition)| {
            // After `->`, a clause has no way to speak of the pointer's own region.
            terms.sort_by_key(|term| !matches!(term, Term::Region { of: Referent::Object, .. }));
            Clause { name, terms, condition }
        });
    (vec(clause, 1..4), option::of("[!-~]([ -~]{0,20}[!-~])?")).prop_map(|(clauses, note)| Claim { clauses, note })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_printed_claim_parses_to_itself(claim in claim()) {
        prop_assert_eq!(internal::parse_claim(&claim.to_string()), Ok(claim));
    }

    #[test]
    fn any_text_can_be_read_as_a_comment(text in prop_oneof![soup(CLAIM_WORDS), ".*".prop_map(String::into_bytes)]) {
        readers::read_comment(&text);
    }

    #[test]
    fn any_bytes_can_be_read_as_c(text in prop_oneof![4 => soup(C_WORDS), 1 => any::<Vec<u8>>()]) {
        readers::read_source(&text);
    }

    #[test]
    fn any_bytes_can_be_read_as_a_map(text in prop_oneof![4 => soup(MAP_WORDS), 1 => any::<Vec<u8>>()]) {
        readers::read_map(&text);
    }

    #[test]
    fn any_bytes_can_be_read_as_a_snapshot(kept in 0..2 * SNAPSHOT_HEAD.len(), rest in soup(SNAPSHOT_WORDS)) {
        readers::read_snapshot(&[&SNAPSHOT_HEAD.as_bytes()[..kept.min(SNAPSHOT_HEAD.len())], &rest].concat());
    }

    #[test]
    fn any_bytes_can_be_read_as_an_image(class in 1..=2u8, order in 1..=2u8, rest in vec(prop_oneof![0..4u8, any::<u8>()], 0..400)) {
        readers::read_image(&[&b"\x7fELF"[..], &[class, order, 1], &rest].concat());
    }
}
