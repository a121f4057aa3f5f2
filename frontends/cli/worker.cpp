#include "frontends/cli/worker.hpp"

#include <sstream>

#include "frontends/cli/child.hpp"

namespace ptosim::cli {

std::string encode(const Result& result) { return result.text + static_cast<char>(result.status); }

Result decode(const std::string& message) {
  return {static_cast<traces::Status>(message.back()), message.substr(0, message.size() - 1)};
}

Result render(const traces::Report& report, bool as_json) {
  if (as_json) return {report.status(), json_of(report)};
  std::ostringstream text;
  write_text(text, report);
  return {report.status(), text.str()};
}

Result work_on(const std::string& path, bool is_native, const std::function<traces::Report()>& work, bool as_json) {
  if (!is_native) return render(work(), as_json);
  Child child([&](const Socket& parent) {
    const Result result = render(work(), as_json);
    std::fflush(nullptr);
    parent.send(encode(result));
  });
  if (const std::optional<std::string> message = child.socket().receive()) return decode(*message);
  const sim::Error crash(sim::FindingKind::Trap, {path}, "the kernel ended the process that ran it: " + child.end());
  return render({.file = path, .findings = {crash.finding()}}, as_json);
}

}  // namespace ptosim::cli
