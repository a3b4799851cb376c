fn main() -> std::process::ExitCode {
    varplace::cli::run(std::env::args_os())
}
