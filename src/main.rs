/// Reading a large image is mostly page faults, which this avoids with huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    varplace::run(std::env::args_os())
}
