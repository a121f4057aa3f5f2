#include "frontends/cli/worker.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "frontends/cli/child.hpp"
#include "frontends/driver/io/files.hpp"

namespace ptosim::cli {
namespace {

std::string ending_of(int status) {
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
}

bool was_killed(int status) { return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL; }

Results attempt(const Task& task, const Renderer& render) {
  try {
    Results results;
    for (traces::Report& report : task.work()) results.push_back(render(std::move(report)));
    return results;
  } catch (const std::bad_alloc&) {
    return {render(driver::failure(task.path, std::string(driver::kOutOfMemory)))};
  } catch (const std::exception& error) {
    return {
        render(driver::failure(task.path, fmt::format("a fault in ptosim itself stopped the work: {}", error.what())))};
  }
}

}  // namespace

// A result is two bytes for its status and spends_worker, then needed_file, the JSON and the size of the text, each
// ending in a NUL, and then the text.
std::string encode(const Results& results) {
  std::string message;
  for (const Result& result : results) {
    message += std::string{static_cast<char>(result.status), static_cast<char>(result.spends_worker)} +
               result.needed_file + '\0' + result.json + '\0' + std::to_string(result.text.size()) + '\0' + result.text;
  }
  return message;
}

Results decode(std::string_view message) {
  const auto take = [&](std::size_t size, std::size_t skipped) {
    return std::string(std::exchange(message, message.substr(size + skipped)).substr(0, size));
  };
  const auto take_field = [&] { return take(message.find('\0'), 1); };
  Results results;
  while (!message.empty()) {
    const std::string head = take(2, 0);
    Result& result =
        results.emplace_back(Result{.status = static_cast<traces::Status>(head[0]), .spends_worker = head[1] != 0});
    result.needed_file = take_field();
    result.json = take_field();
    result.text = take(std::stoul(take_field()), 0);
  }
  return results;
}

traces::Report crash(const std::string& path, int status) {
  traces::Report report = driver::failure(path, "the process that ran the kernel ended: " + ending_of(status));
  if (was_killed(status)) report.notes.emplace_back("the system does that when memory runs out; a lower -j needs less");
  return report;
}

Results work_on(const Task& task, const Renderer& render) {
  if (!task.is_native) return attempt(task, render);
  Child child([&](const Socket& parent) {
    // What the kernel's own code prints must not mix with the result on standard output.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const Results results = attempt(task, render);
    std::fflush(nullptr);
    parent.send(encode(results));
  });
  if (const std::optional<std::string> message = child.socket().receive()) return decode(*message);
  const int status = child.end();
  if (was_killed(status)) return {render(crash(task.path, status))};
  const sim::Error trap(sim::FindingKind::Trap, {task.path},
                        "the kernel ended the process that ran it: " + ending_of(status));
  return {render({.file = task.path, .findings = {trap.finding()}})};
}

}  // namespace ptosim::cli
