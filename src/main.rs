fn main() -> std::process::ExitCode {
    uml2check::run_command_line()
}
