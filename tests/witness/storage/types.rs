//! The C types that programs are made of.

pub struct Type {
    /// `%` stands for the qualifiers and the name.
    pub declaration: &'static str,
    /// Leads from the variable to a scalar in it.
    pub member: &'static str,
    pub zero: &'static str,
    /// `#` stands for a digit from 1 to 9.
    pub values: &'static [&'static str],
    /// Its values hold addresses, which the loader may have to write.
    pub is_relocated: bool,
}

pub const DEFINITIONS: &str = "typedef struct { int first; char second; long third; } record; typedef short triple[3]; \
    union either { char small; double large; }; enum colour { RED, GREEN }; extern int outside;";

impl Type {
    /// As in a cast.
    pub fn name(&self) -> String {
        self.declaration.replace('%', "")
    }
}

const fn plain(
    declaration: &'static str,
    member: &'static str,
    zero: &'static str,
    values: &'static [&'static str],
) -> Type {
    Type { declaration, member, zero, values, is_relocated: false }
}

pub const INT: usize = 0;
pub const RECORD: usize = 15;

pub const TYPES: [Type; 20] = [
    plain("int %", "", "0", &["#", "-#", "# + 1", "0x#0"]),
    plain("int %", "", "1 - 1", &["#"]),
    plain("unsigned %", "", "0u", &["#u", "~0u"]),
    plain("char %", "", "'\\0'", &["'#'", "#"]),
    plain("_Bool %", "", "0", &["1", "#"]),
    plain("long %", "", "0L", &["#L"]),
    plain("long long %", "", "0", &["#", "#LL << 40"]),
    plain("float %", "", "0.0f", &["#", "#.5f", "-0.0f"]),
    plain("double %", "", "0", &["#", "#e3"]),
    plain("enum colour %", "", "RED", &["GREEN"]),
    plain("char %[6]", "[pick]", "\"\"", &["\"a#\"", "{#}"]),
    plain("int %[4]", "[pick]", "{0}", &["{#, 2, 3, 4}", "{[3] = #}"]),
    plain("int %[40]", "[pick]", "{0, 0}", &["{#, 1, 2, 3, 4, 5, 6, 7, 8, 9, [39] = 1}"]),
    plain("char %[2][3]", "[1][pick]", "{{0}}", &["{{1}, {#, 2}}"]),
    plain("triple %", "[1]", "{0}", &["{1, #, 3}"]),
    plain("record %", ".first", "{0}", &["{#, 2, 3}", "{.third = #}"]),
    plain("union either %", ".small", "{0}", &["{#}"]),
    Type { is_relocated: true, ..plain("const char *%", "", "0", &["\"text #\""]) },
    Type { is_relocated: true, ..plain("int *%", "", "(void *)0", &["&outside"]) },
    Type { is_relocated: true, ..plain("const char *%[2]", "[pick]", "{0}", &["{\"one\", \"#\"}"]) },
];
