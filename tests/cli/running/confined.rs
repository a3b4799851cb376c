//! A program can change nothing outside its scratch folder. Each one here aims at the test's own files and sockets.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::process::Command;

use crate::project::{Project, Run, all_hold};

const HEADERS: &str = "#include <arpa/inet.h>\n#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>
#include <stdlib.h>\n#include <sys/stat.h>\n#include <sys/time.h>\n#include <sys/un.h>\n#include <sys/xattr.h>
#include <unistd.h>";

/// Runs both the unmodified program and the one with probes. `main` must return 0.
fn write_program(project: &Project, headers: &str, body: &str) {
    let (kept, new) = (project.path("kept"), project.path("new"));
    project.write(
        "a.c",
        format!(
            "/* varplace: run */\n{headers}\n#define KEPT {kept:?}\n#define NEW {new:?}
int main(void) {{\n    char *block = malloc(1); /* heap */\n    {body}\n}}"
        ),
    );
}

/// The time of the last change to a file's content or to anything that `stat` shows.
fn changed_at(project: &Project, name: &str) -> (i64, i64) {
    let status = project.path(name).metadata().unwrap();
    (status.ctime(), status.ctime_nsec())
}

#[test]
fn a_native_program_changes_no_file_outside() {
    let project = Project::new().file("kept", "text");
    let body = r#"open(KEPT, O_RDONLY | O_TRUNC); system("echo more >> " KEPT);
    int file = open(KEPT, O_RDONLY);
    return file < 0 || fopen(KEPT, "a") || fopen(NEW, "w") || !truncate(KEPT, 0) || !mkdir(NEW, 0700)
        || !link(KEPT, "linked") || !symlink(KEPT, NEW) || !symlink(KEPT, "alias") && fopen("alias", "w")
        || !chmod(KEPT, 0) || !fchmod(file, 0) || !chown(KEPT, getuid(), getgid()) || !utimes(KEPT, 0)
        || !futimens(file, 0) || !setxattr(KEPT, "user.a", "b", 1, 0) || !rename(KEPT, "moved") || !remove(KEPT);"#;
    write_program(&project, HEADERS, body);
    let before = changed_at(&project, "kept");
    project
        .run("verify a.c --level O0 --target m64,m32")
        .exits(1)
        .says("2 held")
        .says("2 unknown")
        .says("--unconfined");
    project.run("size a.c --level O0 --target m64 --run").exits(0);
    assert_eq!((project.read("kept"), changed_at(&project, "kept")), ("text".into(), before));
    assert!(!project.path("new").exists());
    project.run("verify a.c --level O0 --target m64 --unconfined").exits(1);
    assert_ne!(changed_at(&project, "kept"), before);
}

#[test]
fn semihosting_changes_no_file_outside() {
    let project = Project::new().file("kept", "text");
    let headers =
        "#include <stdio.h>\n#include <stdlib.h>\nint _rename(const char *, const char *), _system(const char *);";
    let body = r#"_system("echo more >> " KEPT); fopen(NEW, "w"); _rename(KEPT, "moved"); remove(KEPT); return 0;"#;
    write_program(&project, headers, body);
    project.run("verify a.c --level O0 --target arm").exits(1).says("1 held").says("1 unknown");
    assert_eq!(project.read("kept"), "text");
    assert!(!project.path("new").exists());
    project.run("verify a.c --level O0 --target arm --unconfined").exits(0);
    assert!(project.path("new").exists() && !project.path("kept").exists());
}

#[test]
fn a_program_reaches_no_socket_and_no_other_process() {
    let project = Project::new();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let unix = UnixListener::bind(project.path("kept")).unwrap();
    let mut bystander = Command::new("sleep").arg("100").spawn().unwrap();
    let body = format!(
        "struct sockaddr_in tcp = {{AF_INET, htons({}), {{htonl(INADDR_LOOPBACK)}}}}, udp = tcp;
    struct sockaddr_un local = {{AF_UNIX, KEPT}};
    udp.sin_port = htons({});
    return !connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&tcp, sizeof tcp)
        | !connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&local, sizeof local)
        | (sendto(socket(AF_INET, SOCK_DGRAM, 0), block, 1, 0, (void *)&udp, sizeof udp) == 1) | !kill({}, SIGTERM);",
        tcp.local_addr().unwrap().port(),
        udp.local_addr().unwrap().port(),
        bystander.id()
    );
    write_program(&project, HEADERS, &body);
    project
        .run("verify a.c --level O0 --target m64,m32")
        .exits(1)
        .says("2 held")
        .says("2 unknown")
        .says("--unconfined");
    assert!(tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).and(unix.set_nonblocking(true)).is_ok());
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(udp.recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(unix.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(bystander.try_wait().unwrap().is_none());
    project.run("verify a.c --level O0 --target m64 --unconfined").exits(1);
    assert!(tcp.accept().is_ok() && udp.recv(&mut [0]).is_ok() && unix.accept().is_ok());
    assert!(!bystander.wait().unwrap().success());
}

#[test]
fn its_own_files_and_children_are_a_programs_to_use() {
    let source = format!(
        r#"/* varplace: run */
{HEADERS}
int main(void) {{
    int child = fork();
    if (!child)
        pause();
    return kill(child, SIGTERM) || !fopen("/dev/null", "w") || !fopen("/dev/stdout", "w") || !fopen("a", "w")
        || mkdir("folder", 0700) || rename("a", "folder/b") || truncate("folder/b", 1) || remove("folder/b");
}}"#
    );
    all_hold(&source, "--level O0 --target m64,m32");
}

#[test]
fn a_refusal_decides_no_verdict_and_a_temporary_file_needs_none() {
    let source = |attempt: &str| {
        format!(
            "/* varplace: run */\n#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <sys/stat.h>
char fallback[8];\nint main(void) {{\n    int works = {attempt};
    char *p = works ? malloc(8) : fallback; /* heap */\n    assert(works);\n}}"
        )
    };
    all_hold(&source("fputc(1, tmpfile()) == 1"), "--level O0");
    all_hold(&source("system(NULL) && system(\"pause\")"), "--level O0 --target m64");
    let project = Project::with_source(source("fopen(\"own\", \"w\") && !chmod(\"own\", 0600)"));
    project.run("verify a.c --level O0 --target m64").exits(1).says("0 failed, 2 unknown").says("--unconfined");
    project.run("verify a.c --level O0 --target m64 --unconfined").exits(0);
    let overwritten = "fopen(\"own\", \"w\") && !chmod(\"own\", 0600); strtol(\"99999999999999999999\", 0, 10)";
    project.write("a.c", source(overwritten));
    project.run("verify a.c --level O0 --target m64").exits(1).says("0 failed, 2 unknown").says("--unconfined");
}

/// Starts a command on what looks like a kernel with no Landlock.
const OLD_KERNEL: &str = "#include <errno.h>\n#include <linux/filter.h>\n#include <linux/seccomp.h>
#include <sys/prctl.h>\n#include <unistd.h>
enum { LANDLOCK_CREATE_RULESET = 444 };
int main(int argc, char **argv) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, LANDLOCK_CREATE_RULESET, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) || execv(argv[1], argv + 1);
}";

#[test]
fn without_landlock_only_the_corpus_runs() {
    let heap = "#include <stdlib.h>\nint main(void) {\n    char *p = malloc(1); /* heap */\n}";
    let project = Project::with_source(heap)
        .file("b.c", "/* varplace: run */\nint main(void) {}")
        .file("lessons/a.c", heap)
        .file("varplace.toml", "corpus = [\"lessons\"]")
        .file("old.c", OLD_KERNEL);
    project.shell("gcc old.c -o old");
    let on_old_kernel = |line: &str| {
        let mut command = Command::new(project.path("old"));
        command.arg(env!("CARGO_BIN_EXE_varplace")).args(line.split(' ')).args(["--target", "m64", "--level", "O0"]);
        command.current_dir(project.path("")).env("XDG_CACHE_HOME", project.path("../cache"));
        Run::from(command.output().unwrap())
    };
    on_old_kernel("verify").exits(0).says("1 held");
    on_old_kernel("verify a.c b.c").exits(1).says("2 unknown").says("cannot confine").says("--unconfined");
    on_old_kernel("verify a.c b.c --unconfined").exits(0).says("2 held");
    project.run("verify a.c b.c --target m64 --level O0").exits(0).says("2 held");
}
