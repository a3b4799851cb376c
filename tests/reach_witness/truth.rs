//! What the functions really do: under qemu for ARM, and by objdump's listing for RISC-V.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::build::{Build, Processor, RAM_START};
use crate::generate::Entry;
use crate::project::Project;

#[derive(Debug)]
pub struct Truth {
    /// It is seen to take this much stack, and may take more.
    pub stack: u64,
    /// It is seen to use something in flash that its claim does not except.
    pub uses_flash: bool,
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim(), 16).ok()
}

pub fn of(entries: &[Entry], build: &Build, project: &Project) -> Vec<Truth> {
    let symbols = project.shell(&format!("{} -S a.elf", build.tool("nm")));
    let addresses_of = |name: &str| {
        symbols.lines().find_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            [start, size, _, own] if own.split('.').next() == Some(name) => Some(hex(start)?..hex(start)? + hex(size)?),
            _ => None,
        })
    };
    let spared: Vec<Range<u64>> =
        entries.iter().map(|entry| entry.except.as_deref().and_then(addresses_of).unwrap_or(0..0)).collect();
    if build.processor != Processor::Rv32 {
        return by_running(&spared, project);
    }
    let listing = Listing::read(&project.shell(&format!("{} -d --no-show-raw-insn a.elf", build.tool("objdump"))));
    let truth = |entry: &Entry| listing.truth(addresses_of(&entry.name).unwrap().start, entry.except.is_none());
    entries.iter().map(truth).collect()
}

fn by_running(spared: &[Range<u64>], project: &Project) -> Vec<Truth> {
    let words = spared.iter().flat_map(|range| [range.start as u32, range.end as u32]);
    project.write("spared.bin", words.flat_map(u32::to_le_bytes).collect::<Vec<u8>>());
    let mut qemu = varplace::internal::qemu().expect("`cargo xtask test --setup` installs qemu");
    let options = "-machine mps2-an386 -display none -monitor none -serial none -kernel a.elf \
                   -device loader,file=spared.bin,addr=0x20300000 -chardev file,id=out,path=run.txt \
                   -semihosting-config enable=on,target=native,chardev=out";
    let output = qemu.args(options.split_whitespace()).current_dir(project.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let truth = |(line, spared): (&str, &Range<u64>)| match line.split(' ').filter_map(hex).collect::<Vec<_>>()[..] {
        [stack, has_touched, has_changed, 0] => {
            assert!(has_touched >= has_changed, "only what touches flash can depend on it");
            Truth { stack, uses_flash: has_changed == 1 || has_touched == 1 && spared.is_empty() }
        }
        _ => panic!("a function crashed by itself: {line}"),
    };
    let truths: Vec<Truth> = project.read("run.txt").lines().zip(spared).map(truth).collect();
    assert_eq!(truths.len(), spared.len());
    truths
}

/// By the address at which each starts.
struct Listing(BTreeMap<u64, Listed>);

#[derive(Default)]
struct Listed {
    /// Its first step down, if it makes one itself.
    frame: u64,
    /// Each with whether it returns here.
    callees: Vec<(u64, bool)>,
    /// The addresses that objdump sees it load from or make, besides those of functions.
    data: Vec<u64>,
}

impl Listing {
    fn read(text: &str) -> Self {
        let mut functions: BTreeMap<u64, Listed> = BTreeMap::new();
        let mut current = 0;
        for line in text.lines() {
            if let Some((start, _)) =
                line.split_once(" <").filter(|(_, name)| name.ends_with(">:") && !name.starts_with(".L"))
            {
                current = hex(start).unwrap();
            }
            let [_, name, operands] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
            let function = functions.entry(current).or_default();
            let target = operands.rsplit_once(" <").and_then(|(before, _)| hex(before.rsplit([' ', ',']).next()?));
            match (name, target) {
                ("jal" | "jalr" | "j" | "jr", Some(target)) => {
                    function.callees.push((target, name.starts_with("jal") && !operands.starts_with("t0")))
                }
                (_, Some(target)) if operands.contains('#') => function.data.push(target),
                _ if function.frame == 0 => {
                    function.frame = operands.strip_prefix("sp,sp,-").and_then(|bytes| bytes.parse().ok()).unwrap_or(0)
                }
                _ => {}
            }
        }
        Self(functions)
    }

    fn stack(&self, start: u64) -> u64 {
        let Some(function) = self.0.get(&start) else { return 0 };
        let callees = function.callees.iter().filter(|(callee, _)| *callee != start);
        let through = |&(callee, returns): &(u64, bool)| self.stack(callee) + if returns { function.frame } else { 0 };
        callees.map(through).fold(function.frame, u64::max)
    }

    /// A listing does not show which array an address means, so data counts only where nothing is excepted.
    fn truth(&self, start: u64, counts_data: bool) -> Truth {
        let (mut seen, mut pending, mut uses_flash) = (BTreeSet::new(), vec![start], false);
        while let Some(address) = pending.pop() {
            uses_flash |= address < RAM_START;
            if let Some(function) = self.0.get(&address).filter(|_| seen.insert(address)) {
                let is_flash_data =
                    |data: &u64| (0x0800_0000..0x0810_0000).contains(data) && !self.0.contains_key(data);
                uses_flash |= counts_data && function.data.iter().any(is_flash_data);
                pending.extend(function.callees.iter().map(|(callee, _)| callee));
            }
        }
        Truth { stack: self.stack(start), uses_flash }
    }
}
