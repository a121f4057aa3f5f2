#include "frontends/cli/exec.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "frontends/cli/device_reports.hpp"
#include "frontends/support/process.hpp"
#include "frontends/toolkit/folder.hpp"

namespace ptosim::cli {
namespace {

namespace fs = std::filesystem;

/// The terminal sends the first two to the command as well. The others are sent to ptosim alone, which passes them on.
constexpr std::array kSignals{SIGINT, SIGQUIT, SIGTERM, SIGHUP};
volatile pid_t running_command = 0;

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL && running_command != 0) kill(running_command, signal);
}

/// Runs the command on ptosim's terminal, and returns its status as a shell gives it. ptosim outlives an interrupt, so
/// that the launches so far still get their reports.
int run_command(const std::vector<std::string>& command, bool keeps_stdout_free) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = const_cast<char*>(command[i].c_str());
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  if (keeps_stdout_free) posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
  const auto on_full_file = std::signal(SIGXFSZ, SIG_DFL);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front(), &streams, nullptr, words.data(), environ);
  std::signal(SIGXFSZ, on_full_file);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command.front());

  running_command = child;
  struct sigaction action {};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  std::array<struct sigaction, kSignals.size()> earlier{};
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &earlier[i]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  running_command = 0;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier[i], nullptr);
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  std::cerr << "ptosim: " << command.front() << " was ended by a signal: " << strsignal(WTERMSIG(status)) << '\n';
  constexpr int kFirstStatusOfSignals = 128;
  return kFirstStatusOfSignals + WTERMSIG(status);
}

}  // namespace

int run_exec(const std::vector<std::string>& options, const std::vector<std::string>& command) {
  if (command.empty()) throw CLI::RequiredError("COMMAND");
  if (command.front().starts_with('-')) throw CLI::ExtrasError("exec", {command.front()});
  ScratchFolder scratch;
  const fs::path log = scratch.write(".jsonl", "");
  DeviceOptions::save(options, log);
  setenv(kLaunchLogVariable, log.c_str(), 1);
  DeviceOptions device = DeviceOptions::from_environment();
  // Whatever is wrong with the options is refused now, and not once in each test.
  open_session(device);
  toolkit::enter(device.pto_isa);
  withdraw_reports(device, command.front());

  const int status = run_command(command, device.reports.json);

  // Each pytest session has a log of its own beside this one, and has printed its own summary.
  driver::LaunchTally tally;
  tally.read(log);
  tally.write_summary(std::cerr);
  for (const fs::directory_entry& other : fs::directory_iterator(log.parent_path())) {
    if (other.path() != log && other.path().extension() == log.extension()) tally.read(other);
  }
  write_reports(device, command.front(), tally);
  return status;
}

}  // namespace ptosim::cli
