//! The one path from an image to an observation, whether varplace built it or the user did.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::again::OwnBuild;
use crate::claim::{Referent, Term, root_of};
use crate::config::Memory;
use crate::image::{Facts, Functions, Image, LinkMap, Provenance, References};
use crate::locate::{
    Declarations, Locator, Occurrence, Origin, Placed, StaticPointers, Strings, encoding_of, stored_in_given,
};
use crate::model::{
    Doubt, Duration, Graph, Inputs, Kind, Layout, Name, Object, Observation, Pointee, Problem, Region, Sighting,
    Storage,
};
use crate::support::groups::distinct;
use crate::syntax::{Annotated, Encoding, Preprocessed, Source};

/// An image, and what else there is to know about it.
pub struct Reader<'a> {
    pub image: &'a Image<'a>,
    pub facts: &'a Facts,
    pub files: &'a [Arc<Annotated>],
    pub map: Option<&'a LinkMap>,
    pub regions: Vec<Region>,
    pub memory: &'a Memory,
    /// `None` for the user's own image. A build of varplace's can be asked for more evidence.
    pub build: Option<OwnBuild<'a>>,
    /// The sources that were saved after the image was built.
    pub edited: Vec<&'a Name>,
    /// Every string and static pointer of the first file, and not only those with a claim.
    pub wants_everything: bool,
    pub wants_account: bool,
    /// The reference graph, even if no claim needs it.
    pub wants_graph: bool,
}

pub struct Read {
    pub observation: Observation,
    pub functions: Functions,
    /// Read only where there are object files, and a string or a pointee is wanted.
    pub references: Option<References>,
    /// A static pointer that is wanted leads to a symbol that the link left undefined.
    pub points_at_undefined: bool,
}

impl<'a> Reader<'a> {
    pub fn read(self) -> Result<Read, Problem> {
        let (image, objects) = (self.image, self.build.map(|build| build.objects));
        let origin = if objects.is_some() { Origin::Built } else { Origin::Given };
        let mut declarations = Declarations::new(self.facts, self.files, origin);
        let has_hidden_literals = self.wants_everything && !self.files[0].source.branches.is_empty();
        let mut preprocessed = None;
        if let Some(objects) = objects.filter(|_| has_hidden_literals || declarations.needs_preprocessor()) {
            declarations.learn_branches(preprocessed.insert(objects.preprocess()?));
        }
        let declarations = declarations.complete();

        let locator = Locator::new(image, &declarations)
            .with_edited(self.edited.iter().copied())
            .with_in_memory(objects.map(|objects| &objects.in_memory));
        let again = self.build.filter(|_| locator.wants_second_build());
        let second = again.and_then(|build| build.with_more_evidence(image));
        let located = locator.locate(second.as_ref());

        let [with_strings, with_pointers] =
            [Referent::String, Referent::Pointee].map(|about| self.wanted(&declarations, about));
        let machine_code = match self.build {
            Some(OwnBuild { objects, linked, .. }) => objects.build.machine_code(&objects.paths, &linked.path)?,
            None => Vec::new(),
        };
        let wants_references = !with_strings.is_empty() || !with_pointers.is_empty();
        let follows_references = wants_references && !machine_code.is_empty();
        let references = follows_references.then(|| image.references(&machine_code)).transpose()?;
        let encoding = encoding_of(image, objects.map_or(&[], |objects| &objects.build.flags));
        let mut literals = match self.build {
            Some(own) => self.literals(own, &with_strings, references.as_ref(), preprocessed, encoding)?,
            None => self.given_literals(&with_strings, located.placed(), encoding)?,
        };
        literals.extend(self.switch_tables());

        let (mut observation, functions) = located.into_observation(literals);
        let no_references = References::default();
        let known = references.as_ref().unwrap_or(&no_references);
        let pointees = StaticPointers::new(image, &observation, known, encoding).read(
            self.files,
            with_pointers.into_iter(),
            self.wants_everything && self.build.is_some(),
        );
        observation.sightings = self.without_ambiguous(pointees.sightings, &observation);
        observation.sort();
        if self.wants_account {
            let is_users = |file: &str| match objects {
                Some(objects) => objects.is_linked_as(file),
                None => Provenance::of_linked(file) == Provenance::User,
            };
            observation.account = Some(image.account(&observation.objects, &known.strings, self.map, is_users));
        }
        observation.graph = self.graph(&observation)?.map(Box::new);
        observation.layout = self.layout(&machine_code)?;
        Ok(Read { observation, functions, references, points_at_undefined: pointees.points_at_undefined })
    }

    fn given_literals(
        &self,
        statements: &[(&'a Source, usize)],
        objects: &[Placed],
        encoding: Encoding,
    ) -> Result<Vec<Placed>, Problem> {
        let all = Occurrence::all_in(statements);
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let graph = self.read_graph(&[])?;
        Ok(Occurrence::place_all(&all, stored_in_given(&all, self.image, graph.as_ref(), objects, encoding), None))
    }

    fn literals(
        &self,
        own: OwnBuild<'a>,
        statements: &[(&'a Source, usize)],
        references: Option<&References>,
        mut preprocessed: Option<Preprocessed>,
        encoding: Encoding,
    ) -> Result<Vec<Placed>, Problem> {
        let all = Occurrence::all_in(statements);
        let Some(references) = references.filter(|_| !all.is_empty()) else {
            return Ok(Occurrence::place_all(&all, std::iter::repeat(Storage::unknown(Doubt::NoObjectCode)), None));
        };
        let (build, scope) = (&own.objects.build, own.objects.scope());
        // When it optimises, clang may give the load of an address no line, so that it seems part of the line before.
        let has_exact_lines = !(build.compiler.is_clang() && build.level.is_optimized());
        let strings = Strings::new(&references.strings, self.image, &scope, self.files, encoding, has_exact_lines);
        if preprocessed.is_none() && all.iter().any(|literal| strings.needs_expansion(literal)) {
            preprocessed = Some(own.objects.preprocess()?);
        }
        let has_other_charset = build.flags.iter().any(|flag| flag.starts_with("-f") && flag.contains("-charset="));
        let storages = strings.storages(&all, preprocessed.as_ref(), &own).into_iter().map(|storage| {
            if storage.is_gone() && has_other_charset { Storage::unknown(Doubt::OtherCharset) } else { storage }
        });
        Ok(Occurrence::place_all(&all, storages, Some(build.level)))
    }

    /// Makes unknown what a static pointer points at, where its value may mean several things.
    fn without_ambiguous(&self, mut sightings: Vec<Sighting>, observation: &Observation) -> Vec<Sighting> {
        if sightings.is_empty() || !self.image.has_shared_addresses() {
            return sightings;
        }
        for sighting in sightings.iter_mut().filter(|sighting| !sighting.pointees.contains(&Pointee::NotAPointer)) {
            let path = &sighting.pointer;
            let doubt =
                observation.at(&sighting.spot).filter(|object| object.name == root_of(path)).find_map(|object| {
                    let member = observation.member(object, path).ok().map(|member| member.storage_in(object));
                    self.image.doubt_on_pointers(member.as_ref().unwrap_or(&object.storage))
                });
            if let Some(doubt) = doubt {
                (sighting.pointees, sighting.offsets) = (vec![Pointee::Unknown(doubt.into())], Vec::new());
            }
        }
        sightings
    }

    /// Those that only the map of the user's image shows.
    fn switch_tables(&self) -> Vec<Placed> {
        let Some(map) = self.map.filter(|_| self.build.is_none()) else { return Vec::new() };
        let table = |(name, storage)| {
            let (kind, duration) = (Kind::Anonymous, Some(Duration::Static));
            Placed::undeclared(Object { name, kind, duration, storage, ..Object::default() })
        };
        self.image.switch_tables_by_map(map).into_iter().map(table).collect()
    }

    fn graph(&self, observation: &Observation) -> Result<Option<Graph>, Problem> {
        let mut claims = self.files.iter().flat_map(|file| &file.marks).filter_map(|mark| mark.claim());
        if !self.wants_graph && !claims.any(|claim| claim.terms().any(Term::needs_graph)) {
            return Ok(None);
        }
        self.read_graph(&observation.objects)
    }

    fn read_graph(&self, objects: &[Object]) -> Result<Option<Graph>, Problem> {
        // After `#line`, the image counts lines in another way.
        let sources = self.files.iter().map(|file| &file.source).filter(|source| !source.has_line_marks());
        let sources: FxHashMap<&Name, &Source> = sources.map(|source| (&source.key, source)).collect();
        let text = |file: &Name, line| {
            let source = sources.get(file)?;
            Some(&source.code.text[source.line_span(line)]).filter(|text| !text.is_empty())
        };
        Ok(self.image.reference_graph(objects, &text)?)
    }

    /// The compiled statements whose strings or pointees are wanted.
    fn wanted(&self, declarations: &Declarations, about: Referent) -> Vec<(&'a Source, usize)> {
        let mut wanted = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let all = if self.wants_everything && index == 0 { 0..file.source.statements.len() } else { 0..0 };
            let statements = distinct(all.chain(file.claimed_statements(Some(about)))).into_iter();
            let compiled = statements.filter(|&statement| declarations.took(index, statement) != Some(false));
            wanted.extend(compiled.map(|statement| (&file.source, statement)));
        }
        wanted
    }

    fn layout(self, machine_code: &[Vec<u8>]) -> Result<Layout, Problem> {
        let mut layout = self.image.layout(self.regions, &self.memory.boundaries);
        layout.script_sections = self.map.iter().flat_map(|map| &map.sections).map(|own| own.name.clone()).collect();
        layout.script_regions = self.map.iter().flat_map(|map| &map.regions).map(|own| own.name.clone()).collect();
        layout.inputs = match self.map {
            Some(map) => self.image.inputs_by_map(map),
            None if machine_code.is_empty() => Inputs::default(),
            None => self.image.inputs_by_symbols(machine_code)?,
        };
        Ok(layout)
    }
}
