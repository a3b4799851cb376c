//! A seed to a firmware whose functions each do a few things that reach and depth must see.

use std::fmt::Write;

use crate::random::Random;

const TABLES: usize = 10;
const POINTER_TABLES: usize = 4;
/// A function that runs more statements than this, with its callees, is not called again.
const COSTLIEST_CALLEE: usize = 12;

pub struct Firmware {
    pub source: String,
    /// The lines under `[calls]`.
    pub calls: String,
    /// The functions with claims, in the order of `entries`.
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub name: String,
    /// The table after `except`.
    pub except: Option<String>,
}

struct Generator<'a> {
    random: &'a mut Random,
    firmware: Firmware,
    /// Each function that may be called, with its cost.
    callees: Vec<(String, usize)>,
    /// Of the function that is being written.
    cost: usize,
    targets: Vec<String>,
    flash_tables: Vec<String>,
}

pub fn firmware(random: &mut Random, functions: usize) -> Firmware {
    let firmware = Firmware { source: include_str!("runtime/prelude.c").into(), calls: String::new(), entries: vec![] };
    let mut generator = Generator { random, firmware, callees: vec![], cost: 0, targets: vec![], flash_tables: vec![] };
    generator.data();
    for index in 0.. {
        if generator.firmware.entries.len() == functions {
            break;
        }
        generator.function(&format!("f{index}"));
    }
    let mut firmware = generator.firmware;
    let names: Vec<&str> = firmware.entries.iter().map(|entry| entry.name.as_str()).collect();
    firmware.source += &format!("__attribute__((used)) unsigned (*entries[])(unsigned) = {{{}}};\n", names.join(", "));
    firmware.source += &format!("__attribute__((used)) unsigned entry_count = {functions};\n");
    firmware
}

impl Generator<'_> {
    /// Tables with an odd number are in flash. The others are in RAM, or wherever the script puts `.rodata`.
    fn data(&mut self) {
        for index in 0..TABLES {
            let place = if index % 2 == 1 { "FLASH_DATA" } else { self.random.pick(&["RAM_DATA", "RAM_DATA", ""]) };
            let linkage = self.random.pick(&["static", "static", ""]);
            let values: Vec<String> = (0..8).map(|_| self.random.below(1 << 30).to_string()).collect();
            let source = &mut self.firmware.source;
            writeln!(source, "{linkage} const unsigned t{index}[8] {place} = {{{}}};", values.join(", ")).unwrap();
            writeln!(source, "static volatile unsigned v{index} = {};", index % 3).unwrap();
        }
        for index in 0..POINTER_TABLES {
            let (first, second) = (self.table(), self.table());
            let members = format!("{{{{3, {first}}}, {{5, {second} + 1}}}}");
            let declaration = format!("static const struct {{ unsigned n; const unsigned *p; }} p{index}[2] RAM_DATA");
            writeln!(self.firmware.source, "{declaration} = {members};").unwrap();
        }
    }

    fn table(&mut self) -> String {
        let is_in_flash = self.random.one_in(3);
        let name = format!("t{}", self.random.below(TABLES / 2) * 2 + usize::from(is_in_flash));
        self.flash_tables.extend(is_in_flash.then(|| name.clone()));
        name
    }

    fn callee(&mut self) -> String {
        if self.callees.is_empty() {
            return "OPAQUE".into();
        }
        let (name, cost) = self.callees[self.random.below(self.callees.len())].clone();
        self.cost += cost;
        name
    }

    fn function(&mut self, name: &str) {
        (self.cost, self.targets, self.flash_tables) = Default::default();
        let mut body = String::new();
        for index in 0..1 + self.random.below(4) {
            body += &format!("    {{ {} }}\n", self.statement(index));
            self.cost += 1;
        }
        let result = if self.random.one_in(5) { format!("{}(h & 15)", self.callee()) } else { "h".into() };
        let place = if self.random.one_in(12) { "" } else { "IN_RAM" };
        let head = if self.random.one_in(4) {
            format!("static {} {place} unsigned {name}(unsigned x)", self.random.pick(&["", "inline", "NOINLINE"]))
        } else {
            // Often one that it uses, and at times one that only lies near.
            let other = format!("t{}", self.random.below(TABLES / 2) * 2 + 1);
            let except = match self.random.below(4) {
                _ if self.flash_tables.is_empty() => None,
                0 => None,
                1 => Some(other),
                _ => self.flash_tables.last().cloned(),
            };
            let clause = except.as_ref().map(|table| format!(" except {table}")).unwrap_or_default();
            self.firmware.entries.push(Entry { name: name.into(), except });
            let claim = format!("/* at most 1000000 bytes of stack, uses nothing in FLASH{clause} */");
            format!("NOINLINE {place} unsigned {name}(unsigned x) {claim}")
        };
        writeln!(self.firmware.source, "{head}\n{{\n    unsigned h = x;\n{body}    return {result};\n}}").unwrap();
        if !self.targets.is_empty() {
            writeln!(self.firmware.calls, "{name} = {:?}", self.targets).unwrap();
        }
        // If all could be called, nearly every function would reach flash.
        let is_in_flash = place.is_empty() || !self.flash_tables.is_empty();
        if self.cost <= COSTLIEST_CALLEE && (!is_in_flash || self.random.one_in(4)) {
            self.callees.push((name.into(), self.cost));
        }
    }

    fn switch(&mut self, has_effects: bool) -> String {
        let first = self.random.pick(&[0, 0, 3]);
        let mut text = "switch (x) {".to_string();
        for case in first..first + 5 + self.random.below(8) {
            let number = self.random.below(1000);
            text += &match self.random.below(8) {
                _ if !has_effects => format!(" case {case}: h = {number}; break;"),
                0 => format!(" case {case}: MIX({}(x)); break;", self.callee()),
                1 => format!(" case {case}: MIX({}[h & 7]); break;", self.table()),
                2 => format!(" case {case}: sink = {number};"),
                _ => format!(" case {case}: sink = h ^ {number}; h += {case}; break;"),
            };
        }
        text + " }"
    }

    fn statement(&mut self, index: usize) -> String {
        let (number, size) = (1 + self.random.below(40), self.random.pick(&[4, 12, 100, 520, 1100, 2100, 4200]));
        match self.random.below(34) {
            0 | 1 => format!("MIX({}[x & 7]);", self.table()),
            2 => format!("MIX({}[OPAQUE((int)(x & 7) + {number}) - {number}]);", self.table()),
            3 => format!("for (int i = 0; i < OPAQUE(8); i++) MIX({}[i]);", self.table()),
            4 => format!("for (int i = OPAQUE(8); i > 0; i--) MIX({}[i - 1]);", self.table()),
            5 => format!("MIX(sum_from({}));", self.table()),
            6 => format!("MIX(sum_before({} + 8));", self.table()),
            7 => format!("MIX((x & 8 ? {} : {})[x & 7]);", self.table(), self.table()),
            8 => format!("MIX(p{}[x & 1].p[x >> 1 & 3]);", number % POINTER_TABLES),
            9 => format!("MIX(\"string number {number}\"[x & 7]);"),
            10 => format!(
                "static const char *const names[] = {{\"one {number}\", \"two\"}}; MIX(names[x & 1][x >> 1 & 1]);"
            ),
            11 | 12 => self.switch(true),
            13 => self.switch(false),
            14 => "MIX(h / (x + 3));".into(),
            15 => "MIX(((unsigned long long)h << 20) % (x + 3));".into(),
            16 => format!("MIX(({})(h & 255) * 1.5f + x);", self.random.pick(&["float", "float", "double"])),
            17 => "copy = original; MIX(OPAQUE(&copy)->words[x]);".into(),
            18 => "struct block b = {{x}}; __asm__(\"\" : : \"r\"(&b) : \"memory\"); MIX(b.words[x]);".into(),
            19 | 20 => format!("volatile char b[{size}]; b[OPAQUE(0)] = x; MIX(b[OPAQUE(0)]);"),
            21 => format!("_Alignas({}) volatile char b[40]; b[OPAQUE(0)] = x; MIX(b[OPAQUE(0)]);", 16 << (number % 4)),
            22 if number < 10 => "volatile char b[x * 16 + 1]; b[OPAQUE(0)] = x; MIX(b[OPAQUE(0)]);".into(),
            23 => "MIX(variadic(OPAQUE(6), h, x, 1, 2, 3, 4));".into(),
            24 => "MIX(by_value(x, (struct six){{x, h, x + 1, h + 1, x, h}}));".into(),
            25 => format!("if (OPAQUE(x) == 99) halt(); MIX(v{});", number % TABLES),
            26 => format!("for (unsigned i = OPAQUE(2); i > 0; i--) MIX({}(x ^ i));", self.callee()),
            27 => format!("if (x == {}) return {}(x);", number % 16, self.callee()),
            28 if !self.callees.is_empty() => {
                let (first, second) = (self.callee(), self.callee());
                self.targets.extend([first.clone(), second.clone()]);
                format!("unsigned (*volatile hook)(unsigned) = x & 1 ? {first} : {second}; MIX(hook(x));")
            }
            29 => format!(
                "static const void *const labels[] = {{&&a{index}, &&b{index}, &&c{index}}}; goto *labels[(x & 1) + (x >> 3 & 1)]; \
                 a{index}: sink = 1; MIX({}[x & 7]); b{index}: sink = 2; MIX(7); c{index}: sink = 3;",
                self.table()
            ),
            30 => format!("MIX(v{} + v{});", number % TABLES, (number + 3) % TABLES),
            _ => format!("MIX({}(x));", self.callee()),
        }
    }
}
