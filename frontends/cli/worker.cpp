#include "frontends/cli/worker.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "frontends/cli/child.hpp"
#include "frontends/driver/files.hpp"

namespace ptosim::cli {
namespace {

std::string ending_of(int status) {
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
}

bool was_killed(int status) { return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL; }

Result attempt(const Task& task, const Renderer& render) {
  try {
    return render(task.work());
  } catch (const std::bad_alloc&) {
    return render(failure(task.path, std::string(driver::kOutOfMemory)));
  } catch (const std::exception& error) {
    return render(failure(task.path, fmt::format("a fault in ptosim itself stopped the work: {}", error.what())));
  }
}

}  // namespace

// Neither a path nor JSON holds a NUL.
std::string encode(const Result& result) {
  return std::string{static_cast<char>(result.status), static_cast<char>(result.spends_worker)} + result.needed_file +
         '\0' + result.json + '\0' + result.text;
}

Result decode(const std::string& message) {
  const std::size_t json = message.find('\0', 2) + 1;
  const std::size_t text = message.find('\0', json) + 1;
  return {static_cast<traces::Status>(message[0]), message.substr(text), message.substr(json, text - json - 1),
          message[1] != 0, message.substr(2, json - 3)};
}

traces::Report failure(const std::string& path, const std::string& cause) {
  return {.file = path, .findings = {driver::bad_input({path}, "{}", cause).finding()}};
}

traces::Report crash(const std::string& path, int status) {
  traces::Report report = failure(path, "the process that ran the kernel ended: " + ending_of(status));
  if (was_killed(status)) report.notes.emplace_back("the system does that when memory runs out; a lower -j needs less");
  return report;
}

Result work_on(const Task& task, const Renderer& render) {
  if (!task.is_native) return attempt(task, render);
  Child child([&](const Socket& parent) {
    // What a kernel writes by itself must not mix with the result.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const Result result = attempt(task, render);
    std::fflush(nullptr);
    parent.send(encode(result));
  });
  if (const std::optional<std::string> message = child.socket().receive()) return decode(*message);
  const int status = child.end();
  if (was_killed(status)) return render(crash(task.path, status));
  const sim::Error trap(sim::FindingKind::Trap, {task.path},
                        "the kernel ended the process that ran it: " + ending_of(status));
  return render({.file = task.path, .findings = {trap.finding()}});
}

}  // namespace ptosim::cli
