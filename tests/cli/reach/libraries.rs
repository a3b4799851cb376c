//! The whole of newlib and libgcc, against objdump.

use std::collections::{BTreeMap, BTreeSet};

use varplace::internal::Image;

use crate::project::Project;

/// Each instruction's name and operands, by address.
fn listing(project: &Project, objdump: &str) -> BTreeMap<u64, (String, String)> {
    let instruction = |line: &str| {
        let mut fields = line.split('\t');
        let address = u64::from_str_radix(fields.next()?.trim().strip_suffix(':')?, 16).ok()?;
        Some((address, (fields.next()?.into(), fields.next().unwrap_or_default().into())))
    };
    project.shell(&format!("{objdump} -d --no-show-raw-insn a.elf")).lines().filter_map(instruction).collect()
}

/// The bytes by which an instruction lowers the stack pointer, where it holds that number itself.
fn pushed(name: &str, operands: &str) -> u64 {
    let number = |text: &str| text.trim_end_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().unwrap_or(0);
    match name.split('.').next().unwrap() {
        "push" => 4 * operands.split(',').count() as u64,
        "stmdb" if operands.starts_with("sp!") => 4 * operands.matches(',').count() as u64,
        "vpush" => {
            let (first, last) = operands[2..].split_once("-d").unwrap_or((&operands[2..], &operands[2..]));
            8 * (number(last) - number(first) + 1)
        }
        "sub" | "subw" if operands.starts_with("sp, ") => {
            operands.split_once('#').map_or(0, |(_, bytes)| number(bytes))
        }
        _ => operands.strip_prefix("sp,sp,-").map_or(0, number),
    }
}

fn check(tools: &str, machine: &str, libraries: &str) {
    let project = Project::with_source("int main(void) { return 0; }");
    let link = format!(
        "{tools}-gcc {machine} -g -nostdlib -e main a.c -o a.elf \
         -Wl,--emit-relocs,--allow-multiple-definition,--whole-archive {libraries}"
    );
    // Since 2.44, ARM's ld cannot be told to ignore an undefined function, so `main` stands in for each.
    let complaints = project.tool(&["sh", "-c", &format!("LC_ALL=C {link} 2>&1 || true")]);
    let missing =
        complaints.lines().filter_map(|line| line.split_once("undefined reference to `")?.1.strip_suffix('\''));
    let stand_ins: BTreeSet<String> = missing.map(|name| format!(" -Wl,--defsym={name}=main")).collect();
    project.shell(&(link + &String::from_iter(stand_ins)));
    let bytes = std::fs::read(project.path("a.elf")).unwrap();
    let graph = Image::parse(&bytes).unwrap().reference_graph(&[], &|_, _| None).unwrap().unwrap();
    let listing = listing(&project, &format!("{tools}-objdump"));
    let (mut calls, mut undecoded) = (0, Vec::new());
    // Assembly has several entry points and several frames, so only compiled functions are compared.
    for node in graph
        .functions
        .iter()
        .filter(|function| function.line > 0)
        .flat_map(|function| &function.bodies)
        .map(|id| &graph[*id])
    {
        let mut frame = 0;
        for (at, (name, operands)) in listing.range(node.addresses.clone()) {
            frame += pushed(name, operands);
            let target = operands
                .rsplit_once(" <")
                .and_then(|(before, _)| u64::from_str_radix(before.rsplit([' ', ',']).next()?, 16).ok());
            let is_branch = name.starts_with(['b', 'j']) && !name.starts_with("bic") && !name.starts_with("bf");
            if let Some(target) = target.filter(|target| is_branch && *target != 0 && !node.addresses.contains(target))
            {
                let edges = node.edges_in(&(*at..at + 1));
                assert!(edges.iter().any(|edge| graph[edge.to].addresses.start == target), "{} at {at:#x}", node.name);
                calls += 1;
            }
        }
        let kinds: Vec<String> = node.gaps.iter().map(|gap| format!("{:?}", gap.kind)).collect();
        assert!(
            node.frame >= frame || kinds.contains(&"UnboundedStack".into()),
            "{}: {} < {frame}",
            node.name,
            node.frame
        );
        undecoded.extend(
            kinds.iter().filter(|kind| ["Undecodable", "TooIntricate"].contains(&kind.as_str())).map(|_| &node.name),
        );
    }
    assert!(calls > 50 && undecoded.is_empty(), "{calls} calls, and undecoded: {undecoded:?}");
}

#[test]
fn cortex_m() {
    for machine in ["-mcpu=cortex-m0", "-mcpu=cortex-m7 -mfloat-abi=hard", "-mcpu=cortex-m33 -mfloat-abi=hard"] {
        check("arm-none-eabi", &format!("-mthumb {machine}"), "-lc -lm -lgcc");
    }
}

#[test]
fn risc_v() {
    for machine in ["-march=rv32imafdc -mabi=ilp32d", "-march=rv64imafdc -mabi=lp64d"] {
        check("riscv64-unknown-elf", machine, "-lgcc");
    }
}
