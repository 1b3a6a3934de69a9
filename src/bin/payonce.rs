fn main() -> std::process::ExitCode {
    payonce::run_cli()
}
